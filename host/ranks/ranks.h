/* The processes that share one run. Every rank makes the same calls in the same order. */
#ifndef RANKS_RANKS_H
#define RANKS_RANKS_H

#include <feint/collective.h>

#include "plugins/stage.h"

typedef struct ranks {
    const feint_world *world;
    stage *stage; /* the started collective; NULL when there is one rank */
    const feint_collective *collective;
} ranks;

/* The world of a process that works alone. */
extern const feint_world lone_world;

/* As `sum` and `finish` in <feint/collective.h>. */
feint_status ranks_begin_sum(const ranks *group, float *values, int64_t count);
feint_status ranks_finish_sums(const ranks *group);

/* How long a failed rank waits for its collective, or for the other ranks, before it exits. */
enum { SECONDS_AFTER_FAILURE = 5 };

/* A stop is none: all ranks agree on it between steps. */
bool is_run_failure(feint_status status);

/* If `status` is a failure, has the collective abort its sums. Call it before freeing device
 * memory, which would wait for them. It ends the process if the abort does not return. */
void ranks_abort_on_failure(const ranks *group, feint_status status);

/* Sums host numbers over the ranks, in order of rank, so that all get the same bits. */
feint_status world_sum(const feint_world *world, double *values, int64_t count);

/* Fails unless all ranks have read the same `value` from `folder`, as they may not have if a
 * network file system lags. */
feint_status world_check_view(const feint_world *world, const char *folder, int64_t value);

/* Gives every rank each rank's bytes, which may differ in number. Rank r's start at
 * `(*all)[r * *stride]` and are followed by a NUL. `*all` is for free(). */
feint_status world_gather_text(const feint_world *world, const char *mine, int64_t length,
                               char **all, int64_t *stride);

#endif
