/* An optimizer plugin at work on a model: the host's side of <feint/optimizer.h>. */
#ifndef TRAIN_OPTIMIZER_H
#define TRAIN_OPTIMIZER_H

#include "store/safetensors.h"
#include "tape/tape.h"

typedef struct weights_entry {
    feint_weights table;
    parameter *parameter; /* NULL for a block of them */
    feint_tensor values, gradient;
} weights_entry;

typedef struct optimizer {
    feint_training table; /* first, so that its slots find the rest */
    stage *stage;
    const feint_optimizer *plugin;
    tape *tape;
    int64_t steps_taken;
    bool rows_sleep;
    LIST(weights_entry) weights;
    LIST(named_view) state; /* what a checkpoint keeps besides the parameters */
    pool memory;
} optimizer;

/* Gives the tape's parameters their gradients, and starts the instance, which outlives `*started`.
 * `*started` is zeroed beforehand and must not move; free it even on failure. */
feint_status optimizer_start(optimizer *started, stage *instance, tape *t, int64_t planned_steps);
void optimizer_free(optimizer *started);

/* Zeroed memory that checkpoints keep; NULL if the tape has failed. */
feint_tensor *optimizer_state(optimizer *owner, const char *name, int32_t type, int64_t rows,
                              int64_t columns);

/* Takes a step along the gradients, within the batch that made them. */
feint_status optimizer_step(optimizer *started);

/* Brings every sleeping row up to date. Until then the weights are not whole. */
feint_status optimizer_wake_rows(optimizer *started);

#endif
