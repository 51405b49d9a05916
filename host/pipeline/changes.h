/* Which --set a command can honour. One that would have no effect is refused. Each list of changes
 * has "section.key=value", and ends in NULL. */
#ifndef PIPELINE_CHANGES_H
#define PIPELINE_CHANGES_H

#include "pipeline/pipeline.h"

/* What is done with a saved run or sweep. */
typedef enum purpose {
    FOR_EVAL = 1,
    FOR_PREDICT = 2,
    FOR_AUDIT = 4,
    FOR_REPORT = 8,
    FOR_EXPLAIN = 16
} purpose;

/* `run` has the changes already. */
feint_status check_changes(const char *const *changes, const config *run, purpose use);

/* The same for the runs of `feint run`. */
feint_status check_sweep_changes(const char *const *changes, const pipeline *loaded);

/* The first change to a section or key of that name, or NULL. */
const char *change_to(const char *const *changes, const char *name);

/* Refuses a change, and gives the reason after "since". */
feint_status refuse_change(const char *change, const char *reason);

/* The first "section.key" that differs between two runs, or NULL. A key does not count if `ignores`
 * says so. */
const char *first_difference(const config *one, const config *other,
                             bool (*ignores)(const section *within, const feint_option *key),
                             pool *memory);

#endif
