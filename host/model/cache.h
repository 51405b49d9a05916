/* What a parallel generator remembers of its earlier words, when it takes them one at a time. The
 * cache has a row for each word of each unfinished output, and the outputs lie end to end. */
#ifndef MODEL_CACHE_H
#define MODEL_CACHE_H

#include "model/model.h"
#include "tape/kept.h"

/* The parent of an output's first word. */
enum { NO_PARENT = -1 };

/* Starts zeroed. It outlives batches. */
typedef struct cache {
    LIST(kept_rows) tensors; /* one for each call of `remember` in a step */
    kept_rows spare;
    LIST(int64_t) offsets; /* [outputs + 1]: where each one's rows start; empty before any step */
} cache;

/* Runs `generator_step`, with `positions`, `history` and `remember` from the cache. Row i of the
 * step continues row parents[i] of the step before; if `parents` is NULL, row i. */
feint_status cache_step(cache *past, model *m, const int64_t *parents, feint_step *step);

void cache_free(cache *freed, const model *m);

#endif
