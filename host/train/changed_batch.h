/* A batch's examples with other words, packed to run again with the same dropout. */
#ifndef TRAIN_CHANGED_BATCH_H
#define TRAIN_CHANGED_BATCH_H

#include <feint/penalty.h>

#include "model/batch.h"

/* Starts zeroed, and must not move. */
typedef struct changed_batch {
    dataset *data;
    corpus corpus;
    batch batch;
    pool memory;
} changed_batch;

/* The examples keep their order. Free it even on failure. */
feint_status changed_batch_fill(changed_batch *into, const batch *original,
                                const feint_change *change);
void changed_batch_free(changed_batch *freed);

/* A batch's `index`th example, until the next call on a batch of the same data. */
const feint_example *batch_view(const batch *from, int64_t index);

#endif
