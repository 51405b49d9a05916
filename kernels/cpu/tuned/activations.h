/* The functions of FEINT_OP_MAP and FEINT_OP_SWISH, on vectors. */
#ifndef TUNED_ACTIVATIONS_H
#define TUNED_ACTIVATIONS_H

#include <feint/operations.h>

#include "cpu/tuned/functions.h"

enum { AFFINE = 0 }; /* beside FEINT_TANH and the others */

INLINE vector value_of(int64_t function, vector x, float scale, float shift)
{
    switch (function) {
    case FEINT_TANH:
        return tanh_of(x);
    case FEINT_SIGMOID:
        return sigmoid_of(x);
    case FEINT_RELU:
        return greater(splat(0), x);
    case FEINT_GELU:
        return x * normal_at(x).below;
    case FEINT_EXP:
        return exp_of(x);
    case FEINT_LOG:
        for (int lane = 0; lane < LANES; lane++)
            x[lane] = logf(x[lane]);
        return x;
    case FEINT_SQRT:
        return square_root(x);
    case FEINT_RECIPROCAL:
        return 1 / x;
    default:
        return x * scale + shift;
    }
}

/* What swish multiplies x by. */
INLINE vector swish_gate(vector x, float linear, float cubic)
{
    return sigmoid_of(x * (linear + cubic * x * x));
}

#endif
