/* The back end's operations, and the steps that several of them share. */
#ifndef CUDA_OPERATIONS_H
#define CUDA_OPERATIONS_H

#include "launch.h"

#define OPERATION(id, forward_slot, backward_slot)                                                 \
    {                                                                                              \
        .size = sizeof(feint_operation), .name = (id), .forward = (forward_slot),                  \
        .backward = (backward_slot)                                                                \
    }

/* Each list ends in an operation without a name. */
extern const feint_operation product_operations[];
extern const feint_operation element_operations[];
extern const feint_operation row_operations[];
extern const feint_operation segment_operations[];

#define ABSENT ((matrix){.data = NULL})

/* In these, y may be ABSENT; if `to` is, they do nothing. */

feint_status store_value(gpu *self, matrix to, double value);

/* to = x * y, or to += x * y. Each factor is repeated to fit. */
feint_status store_product(gpu *self, matrix to, matrix x, matrix y, bool add);

/* The same, but summed over the rows if `to` has one, over the columns if it has one, or both.
 * x and y have one shape. */
feint_status store_sums(gpu *self, matrix to, matrix x, matrix y, bool add);

/* to += x' y, in f32. */
feint_status add_outer_products(gpu *self, matrix to, matrix x, matrix y);

#endif
