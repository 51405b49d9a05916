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
#define LOG_FILE "log.jsonl"

/* NULL if the folder has none. */
feint_status record_read(const char *folder, json_t **record);

/* The same, but damage gives STATUS_DAMAGED. */
feint_status record_inspect(const char *folder, json_t **record);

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

/* Refuses a run whose weights, or other files that its model reads, have changed since they were
 * written. A folder without a record passes. */
feint_status record_verify_model(const char *folder);

/* The same for its pipeline, and the word lists beside it. */
feint_status record_verify_settings(const char *folder);

/* Checks the files that reporters read beside the record. Damage gives STATUS_DAMAGED, and with
 * `removes` the damaged files go. */
feint_status record_inspect_reported(const char *folder, bool removes);

/* Writes the folder's pipeline, with copies of the small files that it names. */
feint_status record_save_config(const char *folder, const config *run);

/* The folder's pipeline, with "section.key=value" changes that end in NULL, or are NULL. It is
 * verified first. */
feint_status record_load_config(const char *folder, const char *const *changes, config **run);

#endif
