/* Kind "transform": rewrites the examples before a model sees them. */
#ifndef FEINT_TRANSFORM_H
#define FEINT_TRANSFORM_H

#include "plugin.h"
#include "swaps.h"

#define FEINT_TRANSFORM "feint.transform/1"

/* Unknown bits are ignored. */
enum {
    /* `in` holds a few lines for `feint predict`, without labels or targets: keep each one, and
     * neither report on them nor fail for what they lack. */
    FEINT_TRANSFORM_PREDICTING = 1,
};

/* For `feint_transform.traits`, since 1.1. Unknown bits are ignored. */
enum {
    /* While predicting, `apply` may be called any number of times, so that what it read for one
     * line serves the next. */
    FEINT_TRANSFORM_REUSABLE = 1,
};

typedef struct feint_transform {
    uint32_t size;
    uint32_t reserved;

    /* Adds to `out`, which starts empty, what should become of each split of `in`: the same on
     * every call and for every seed. Called at most once, unless it is reusable. */
    feint_status (*apply)(void *self, const feint_dataset *in, const feint_dataset *out,
                          uint32_t flags);

    /* Since 1.1. */
    uint64_t traits;

    /* Lends counterfactuals for the call of `apply` that follows; but not while predicting. May be
     * NULL. */
    void (*take_swaps)(void *self, const feint_swaps *swaps);
} feint_transform;

#endif
