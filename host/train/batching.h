/* How an epoch's examples are ordered and divided into steps. It depends on the data, the seed and
 * the epoch alone, so every rank and every resumed run finds the same steps. */
#ifndef TRAIN_BATCHING_H
#define TRAIN_BATCHING_H

#include "model/corpus.h"
#include "pipeline/config.h"

typedef struct batching {
    const corpus *corpus;
    uint64_t seed;
    bool shuffles;
    int64_t batch_size;
    int64_t tokens; /* of the training split, if steps go by tokens; else 0 */
    int64_t steps;  /* in every epoch */

    /* Of the epoch that was last arranged. */
    LIST(int64_t) order;  /* [examples]: places in the training split */
    LIST(int64_t) starts; /* [steps + 1], in `order` */
} batching;

/* `keys` is [train]. */
batching batching_make(const section *keys, const corpus *from, uint64_t seed);
void batching_free(batching *freed);

/* Epochs count from 0. */
void batching_arrange(batching *of, int64_t epoch);

/* How many steps start before a position in the order. */
int64_t steps_before(const batching *of, int64_t position);

/* How many examples the first steps of a run take. It may arrange any epoch. */
int64_t examples_in_steps(batching *of, int64_t steps);

#endif
