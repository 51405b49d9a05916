/* A pipeline's runs, validated and matched with those that its output folder already holds. */
#ifndef SCHEDULE_PLAN_H
#define SCHEDULE_PLAN_H

#include "base/digest.h"
#include "base/names.h"
#include "pipeline/pipeline.h"

enum { ID_LENGTH = 8 };

/* Jobs with the same identity differ only in their scoring, and share a folder. */
typedef struct job {
    config *run;
    const char *label; /* its axes: "data=gender,seed=1" */
    const char *name;  /* of its folder */
    const char *folder;
    digest identity, scoring, data;
    int64_t parameters;
    int64_t baseline;    /* the job that must finish first, or -1 */
    bool reads_baseline; /* it needs that model, not only its scores */
    bool needs_weights;  /* another job reads its model */
} job;

typedef struct plan {
    const char *name;
    const char *folder;
    LIST(job) jobs;
    int64_t points; /* the first so many jobs are the sweep's; the rest are missing baselines */
    int64_t most_parallel; /* the most jobs that can run at once */
    const char *refusal;   /* why the jobs can be listed but must not run; or NULL */
    pool memory;
} plan;

/* Takes over the pipeline's runs. Loads each distinct data set once, and downloads what is missing,
 * but writes nothing in `folder`, which is runs/NAME if NULL. Free the plan even on failure. */
feint_status plan_make(pipeline *loaded, const char *folder, int32_t threads, plan *made);
void plan_free(plan *made);

#endif
