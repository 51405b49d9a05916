/* What training minimises: the mean cross-entropy of a step's decisions, plus the penalties. */
#ifndef TRAIN_OBJECTIVE_H
#define TRAIN_OBJECTIVE_H

#include <feint/penalty.h>

#include "model/kind.h"

struct config;

/* Another model's view of the same data, whose attention a penalty compares with. */
typedef struct reference {
    model *model;
    corpus corpus;
    batch batch;
} reference;

typedef struct penalty {
    stage *stage;
    const feint_penalty *table; /* NULL if it has the second interface */
    double lambda;
    reference *reference; /* these may be NULL */
    struct swapper *swaps;
} penalty;

/* Adds to a hash what a penalty takes from the rest of the run: the lists of its swaps. */
feint_status penalty_hash_inputs(hasher *state, const plugin *of, const struct config *run);

/* Shows an open penalty the data, and lends it the swaps that it needs. */
feint_status penalty_start(penalty *term, const struct config *run, dataset *data);

/* Closes its stage, even if starting it failed. */
void penalty_close(penalty *term);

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
