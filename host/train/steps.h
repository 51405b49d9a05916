/* Training steps: from a run of shuffled examples to moved weights. */
#ifndef TRAIN_STEPS_H
#define TRAIN_STEPS_H

#include "train/objective.h"
#include "train/optimizer.h"

/* Its owner fills in the first group, and zeroes the rest. */
typedef struct stepping {
    model *model;
    const corpus *corpus;
    const penalty *penalties;
    int64_t penalty_count;
    int64_t micro_batch; /* 0: a rank's whole share at once */
    double label_smoothing;
    uint64_t seed;

    optimizer optimizer;
    feint_tensor *totals[2]; /* of the steps' cross-entropies and penalties, on the device */
    LIST(int64_t) share;     /* this rank's examples of a step */
    batch input;
} stepping;

/* Free it even on failure. */
feint_status stepping_start(stepping *steps, stage *optimizer_stage, int64_t planned_steps);
void stepping_free(stepping *steps);

/* One step on these examples of the training split; this rank computes its share of them. It does
 * not wait for the device. */
feint_status take_step(stepping *steps, const int64_t *examples, int64_t count);

/* [1, 1], on a tape that has begun. It is finite only if every weight is. */
feint_tensor *sum_of_squared_weights(tape *t);

/* The two totals over all ranks. Fails if they, or with `check_weights` any weight, are not finite:
 * a gradient that is not finite spoils the weights in the same step. */
feint_status read_totals(stepping *steps, bool check_weights, double totals[2]);

/* Leaves the totals with rank 0, whose checkpoint holds them; NULL clears them. */
feint_status set_totals(stepping *steps, const double totals[2]);

#endif
