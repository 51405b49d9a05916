/* Runs a generator over a batch's targets: a step for each word, or one for all if it can. */
#ifndef MODEL_UNROLL_H
#define MODEL_UNROLL_H

#include "model/kind.h"

/* Each list has a tensor for each step, with a row for each example that takes that step. */
typedef struct unrolled {
    feint_tensor **features;     /* [rows, any] */
    feint_tensor **logits;       /* [rows, outputs]; NULL until the step is projected */
    feint_tensor **likeliest;    /* [rows, 1]; set where the next step was fed it */
    feint_tensor *log_attention; /* [entries, heads] */
} unrolled;

/* Uploads the batch, on a tape that has begun. Projects only the steps whose likeliest word is fed
 * back. */
feint_status unroll(model *m, batch *input, teacher_forcing forcing, unrolled *result);

/* Projects all other steps, in one product. */
feint_status unrolled_project(model *m, const batch *input, unrolled *steps);

/* Whether it has FEINT_GENERATOR_PARALLEL. */
bool generator_is_parallel(const model *m);

/* Whether x suits a step's `remember`. If not, the tape has failed. */
bool remember_accepts(tape *on, const feint_step *step, const feint_tensor *x);

/* A generator's slots, with their results checked. The batch is uploaded. */
feint_status generator_encode(model *m, const batch *input, feint_encoding *encoding);
feint_status generator_step(model *m, feint_step *step);
feint_status generator_project(model *m, feint_tensor *features, feint_tensor **logits);

#endif
