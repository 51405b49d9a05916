/* Every operation of <feint/operations.h> as plain loops on one thread, mostly in double precision.
 * They say what the tuned kernels must compute, and the tests hold every back end to them. */
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#include "reference/views.h"

#define OPERATION(name, forward, backward)                                                         \
    {                                                                                              \
        sizeof(feint_operation), 0, name, forward, backward                                        \
    }

/* A family of operations is an array that ends in a zeroed one. */
extern const feint_operation reference_blocks[], reference_elementwise[], reference_rows[],
    reference_segments[], reference_attention[], reference_self_attention[],
    reference_tree_attention[], reference_recurrence[], reference_optimizers[], reference_linear[];

/* All of those; ends in NULL. */
extern const feint_operation *const reference_families[];

/* NULL if none of the families has it. */
const feint_operation *find_operation(const feint_operation *const *families, const char *name);

double sigmoid(double x);

/* Of `count` values that lie `stride` apart; there is at least one. */
double log_sum_exp(const float *values, int64_t count, int64_t stride);

/* 0 if dropout at `rate` drops that lane of the key, else what it scales the value by. */
double dropout_factor(uint64_t key, int64_t lane, double rate);

/* What a call of FEINT_OP_ADAM scales its gradient by. */
double clipping_factor(const feint_call *call);

#endif
