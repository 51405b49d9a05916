/* A sweep's folder. sweep.json lists its runs, and results.json is rebuilt from their records. */
#ifndef STORE_RESULTS_H
#define STORE_RESULTS_H

#include "pipeline/config.h"

#define SWEEP_FILE "sweep.json"
#define RESULTS_FILE "results.json"
#define REPORTERS_FILE "report.ini"

/* Waits for the lock under which all of a sweep's own files are written, and its reports. */
feint_status lock_sweep(const char *folder, int *lock);

/* Rebuilds results.json, in which a damaged run has failed. Hold the lock. `results` may be NULL,
 * and is set only on success. */
feint_status results_store(const char *folder, json_t **results);

/* The same, with the lock held meanwhile. */
feint_status results_rebuild(const char *folder, json_t **results);

/* Keeps the pipeline whose reporters `feint report` runs. Hold the folder's lock. */
feint_status save_reporters(const char *folder, const config *run);

/* The finished runs that a run's or a sweep's folder holds, each once: an array of objects with
 * "id", "dir", "axes" and "folder", which is its path. There is at least one. A sweep's
 * other runs, unfinished or damaged, are named on standard error; `skipped`, which may be NULL,
 * then gets their number. */
feint_status find_saved_runs(const char *path, json_t **runs, size_t *skipped);

/* The folder of the one such run, for free(); it refuses a sweep with more. */
feint_status find_only_run(const char *path, char **folder);

#endif
