/* Kind "optimizer": moves the weights, on the device. All that it remembers from step to step is in
 * tensors from `state`, which checkpoints keep, or follows from the step's number. */
#ifndef FEINT_OPTIMIZER_H
#define FEINT_OPTIMIZER_H

#include "plugin.h"
#include "tape.h"

#define FEINT_OPTIMIZER "feint.optimizer/1"

/* The tape's `matrix`, `vector` and `table`. */
enum { FEINT_MATRIX = 1, FEINT_VECTOR = 2, FEINT_TABLE = 3 };

/* Lasts as long as the instance; `gradient` and `rows` are valid within `step`. */
typedef struct feint_weights {
    uint32_t size;
    uint32_t shape; /* FEINT_MATRIX, ... */
    const char *name;
    feint_tensor *values;
    feint_tensor *gradient; /* summed over the ranks */

    /* NULL; or, for a table and an optimizer with `catch_up`, integers [R, 1]: the distinct rows
     * that have a gradient, which is then [R, columns]. They have been caught up. */
    feint_tensor *rows;
} feint_weights;

/* A back-end operation on tensors, as in kernel.h. */
typedef struct feint_launch {
    uint32_t size;
    uint32_t reserved;
    feint_tensor *in[FEINT_MOST_INPUTS];
    feint_tensor *out[FEINT_MOST_OUTPUTS];
    int64_t integer[FEINT_MOST_SCALARS];
    double real[FEINT_MOST_SCALARS];
} feint_launch;

/* Lasts as long as the instance. Errors stick, as on the tape, which records nothing here. */
typedef struct feint_training feint_training;
struct feint_training {
    uint32_t size;
    uint32_t reserved;
    const feint_tape *tape;
    int64_t steps; /* planned for the whole run */
    int64_t count; /* of `weights` */
    const feint_weights *const *weights;

    /* Within `start`: zeroed memory that lasts as long as the instance. `name` is unique, and
     * `type` is FEINT_F32 or FEINT_I64. */
    feint_tensor *(*state)(const feint_training *training, const char *name, int32_t type,
                           int64_t rows, int64_t columns);

    /* Overwrites weights or state with a tensor of the same shape. */
    void (*assign)(const feint_training *training, feint_tensor *to, feint_tensor *from);

    /* One of the back end's operations, or NULL; and a call of it, whose shapes nobody checks. */
    const feint_operation *(*operation)(const feint_training *training, const char *name);
    void (*launch)(const feint_training *training, const feint_operation *operation,
                   const feint_launch *launch);

    /* A tensor's elements, if the device's memory is the host's; else NULL. */
    void *(*elements)(const feint_training *training, feint_tensor *x);
};

/* Unknown bits are ignored. */
enum {
    /* It treats all elements of one shape alike, so the host may hand it all matrices as one block
     * of weights, and all vectors as another. */
    FEINT_OPTIMIZER_ELEMENTWISE = 1,
};

typedef struct feint_optimizer {
    uint32_t size;
    uint32_t flags;

    /* Called once. When a run resumes, the host fills the state afterwards. */
    feint_status (*start)(void *self, const feint_training *training);

    /* Takes the run's `step`th step, counted from 1. */
    feint_status (*step)(void *self, const feint_training *training, int64_t step);

    /* Whether rows of tables may sleep while they have no gradient. Asked after `start`. May be
     * NULL: no. */
    int32_t (*lets_rows_sleep)(void *self);

    /* If so, this is called before a table is read. It brings `count` rows, which may repeat, of
     * weights[index] to where `step` steps leave them; all rows if `rows` is NULL. */
    feint_status (*catch_up)(void *self, const feint_training *training, int64_t index,
                             const int64_t *rows, int64_t count, int64_t step);
} feint_optimizer;

#endif
