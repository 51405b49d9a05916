/* A run's folder. Its record, run.json, is the source of all results; docs/runs.md lists the
 * fields. Only the holder of the folder's lock writes there. */
#ifndef STORE_RECORD_H
#define STORE_RECORD_H

#include "pipeline/pipeline.h"

#define RECORD_FILE "run.json"
#define PIPELINE_FILE "pipeline.ini"
#define PREDICTIONS_FILE "test.predictions.jsonl"
#define SAMPLES_FILE "samples.json"
#define AUDIT_FILE "audit.json"

/* NULL if the folder has none. */
feint_status record_read(const char *folder, json_t **record);
feint_status record_write(const char *folder, const json_t *record);

/* Whether training has ended; the weights may have been dropped since. */
bool record_is_trained(const json_t *record);

/* Its results under one set of metrics and decoder, or NULL. */
json_t *record_scores(const json_t *record, const char *scoring);

/* Stores why the latest attempt failed. */
feint_status record_failure(const char *folder, const char *error);

bool record_has_weights(const char *folder);

/* Says why not. */
feint_status record_require_weights(const char *folder);

/* Writes the folder's pipeline, with copies of the small files that it names. */
feint_status record_save_config(const char *folder, const config *run);

/* The folder's pipeline, with "section.key=value" changes that end in NULL, or are NULL. */
feint_status record_load_config(const char *folder, const char *const *changes, config **run);

#endif
