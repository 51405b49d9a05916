/* From what `feint run` is asked for to a plan that fits its resources. */
#ifndef SCHEDULE_REQUEST_H
#define SCHEDULE_REQUEST_H

#include "schedule/resources.h"

typedef struct sweep_request {
    const char *pipeline; /* a path, or the name of one that ships with feint */
    overrides changes;    /* neither list is NULL */
    const char *folder;   /* for the results; NULL for runs/NAME */
    resources resources;
} sweep_request;

typedef struct planned_sweep {
    const char *path;       /* of the pipeline */
    LIST(const char *) set; /* the request's, after any that --gpus implies; ends in NULL */
    const char *const *only;
    pipeline whole;      /* with --only: the sweep without it, if that loads; else empty */
    resources resources; /* fitted to the plan */
    plan plan;
    pool memory;
} planned_sweep;

/* Loads and validates the pipeline, but writes nothing in its folder. Free the sweep even on
 * failure. */
feint_status sweep_plan(const sweep_request *request, planned_sweep *sweep);

/* Lists the sweep's runs in its folder, and rebuilds its results as `results_store` does. Hold the
 * folder's lock. */
feint_status planned_sweep_store(const planned_sweep *sweep, json_t **results);

void planned_sweep_free(planned_sweep *sweep);

#endif
