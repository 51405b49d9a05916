/* Reads a pipeline file, and expands its sweep into runs. */
#ifndef PIPELINE_PIPELINE_H
#define PIPELINE_PIPELINE_H

#include "pipeline/config.h"

/* From the command line; each list ends in NULL, or is NULL. */
typedef struct overrides {
    const char *const *set;  /* "section.key=value" */
    const char *const *only; /* "axis=point" */
} overrides;

typedef struct pipeline {
    char *name;          /* the file's, without folder and ending */
    LIST(config *) runs; /* at least one; the last axis changes fastest */
} pipeline;

/* Checks every key of every point, but makes no instance and reads no data. `changes` may be NULL.
 * On failure there is nothing to free. */
feint_status pipeline_load(const char *path, const overrides *changes, pipeline *loaded);

void pipeline_free(pipeline *loaded);

#endif
