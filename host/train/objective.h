/* What training minimises: the mean cross-entropy of a step's decisions, plus the penalties. */
#ifndef TRAIN_OBJECTIVE_H
#define TRAIN_OBJECTIVE_H

#include <feint/penalty.h>

#include "model/kind.h"

/* Another model's view of the same data, whose attention a penalty compares with. */
typedef struct reference {
    model *model;
    corpus corpus;
    batch batch;
} reference;

typedef struct penalty {
    stage *stage;
    const feint_penalty *table;
    double lambda;
    reference *reference; /* may be NULL */
} penalty;

/* This rank's shares, each [1, 1]. */
typedef struct objective {
    forward pass;
    feint_tensor *cross_entropy;
    feint_tensor *penalties; /* times their lambdas; NULL if there are none */
    feint_tensor *loss;
} objective;

/* On the model's tape, which has begun. `all_rows` counts the whole step's, over all ranks. */
feint_status objective_compute(model *m, batch *input, teacher_forcing forcing, int64_t all_rows,
                               const penalty *penalties, int64_t count, objective *result);

#endif
