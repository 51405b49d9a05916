/* Operations that treat each element on its own. */
#include <math.h>

#include "reference/reference.h"

static feint_status add(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *out = call->out[0];
    for (int64_t r = 0; r < out->rows; r++)
        for (int64_t c = 0; c < out->columns; c++)
            *at(out, r, c) = *at(call->in[0], r, c) + *repeated_at(call->in[1], r, c);
    return FEINT_OK;
}

static feint_status multiply(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *out = call->out[0];
    for (int64_t r = 0; r < out->rows; r++)
        for (int64_t c = 0; c < out->columns; c++)
            *at(out, r, c) = *at(call->in[0], r, c) * *repeated_at(call->in[1], r, c);
    return FEINT_OK;
}

static feint_status pair_backward(const feint_call *call, bool is_product)
{
    const feint_view *dy = call->out_gradient;
    for (int64_t r = 0; r < dy->rows; r++)
        for (int64_t c = 0; c < dy->columns; c++) {
            const float left_slope = is_product ? *repeated_at(call->in[1], r, c) : 1;
            const float right_slope = is_product ? *at(call->in[0], r, c) : 1;
            add_gradient(call->in_gradient[0], r, c, *at(dy, r, c) * left_slope);
            if (call->in_gradient[1])
                *repeated_at(call->in_gradient[1], r, c) += *at(dy, r, c) * right_slope;
        }
    return FEINT_OK;
}

static feint_status add_backward(void *self, const feint_call *call)
{
    (void)self;
    return pair_backward(call, false);
}

static feint_status multiply_backward(void *self, const feint_call *call)
{
    (void)self;
    return pair_backward(call, true);
}

/* A function's value and its derivative at one point. */
typedef struct tangent {
    double value;
    double slope;
} tangent;

/* A function of element (row, column) of in0. */
typedef tangent element_function(const feint_call *call, int64_t row, int64_t column);

static feint_status apply(const feint_call *call, element_function *function)
{
    const feint_view *out = call->out[0];
    for (int64_t r = 0; r < out->rows; r++)
        for (int64_t c = 0; c < out->columns; c++)
            *at(out, r, c) = (float)function(call, r, c).value;
    return FEINT_OK;
}

static feint_status apply_backward(const feint_call *call, element_function *function)
{
    const feint_view *dy = call->out_gradient;
    for (int64_t r = 0; r < dy->rows; r++)
        for (int64_t c = 0; c < dy->columns; c++)
            add_gradient(call->in_gradient[0], r, c, *at(dy, r, c) * function(call, r, c).slope);
    return FEINT_OK;
}

static tangent affine_at(const feint_call *call, int64_t row, int64_t column)
{
    return (tangent){call->real[0] * *at(call->in[0], row, column) + call->real[1], call->real[0]};
}

static tangent map_at(const feint_call *call, int64_t row, int64_t column)
{
    const double x = *at(call->in[0], row, column);
    switch (call->integer[0]) {
    case FEINT_TANH:
        return (tangent){tanh(x), 1 - tanh(x) * tanh(x)};
    case FEINT_SIGMOID:
        return (tangent){sigmoid(x), sigmoid(x) * sigmoid(-x)};
    case FEINT_RELU:
        return x <= 0 ? (tangent){0, 0} : (tangent){x, 1};
    case FEINT_GELU: {
        const double below = erfc(-x * M_SQRT1_2) / 2;
        return (tangent){x * below, below + x * exp(-x * x / 2) / sqrt(2 * M_PI)};
    }
    case FEINT_EXP:
        return (tangent){exp(x), exp(x)};
    case FEINT_LOG:
        return (tangent){log(x), 1 / x};
    case FEINT_SQRT:
        return (tangent){sqrt(x), 0.5 / sqrt(x)};
    case FEINT_RECIPROCAL:
        return (tangent){1 / x, -1 / (x * x)};
    default:
        return (tangent){NAN, NAN};
    }
}

static tangent swish_at(const feint_call *call, int64_t row, int64_t column)
{
    const double x = *at(call->in[0], row, column), a = call->real[0], b = call->real[1];
    const double y = a * x + b * x * x * x;
    return (tangent){x * sigmoid(y), sigmoid(y) * (1 + x * sigmoid(-y) * (a + 3 * b * x * x))};
}

static tangent dropout_at(const feint_call *call, int64_t row, int64_t column)
{
    const uint64_t key = dropout_key(call, call->in[1], row);
    const double factor = dropout_factor(key, column, call->real[0]);
    return (tangent){*at(call->in[0], row, column) * factor, factor};
}

/* Defines NAME and NAME_backward from NAME_at. */
#define BY_ELEMENT(name)                                                                           \
    static feint_status name(void *self, const feint_call *call)                                   \
    {                                                                                              \
        (void)self;                                                                                \
        return apply(call, name##_at);                                                             \
    }                                                                                              \
    static feint_status name##_backward(void *self, const feint_call *call)                        \
    {                                                                                              \
        (void)self;                                                                                \
        return apply_backward(call, name##_at);                                                    \
    }

BY_ELEMENT(affine)
BY_ELEMENT(map)
BY_ELEMENT(swish)
BY_ELEMENT(dropout)

const feint_operation reference_elementwise[] = {
    OPERATION(FEINT_OP_ADD, add, add_backward),
    OPERATION(FEINT_OP_MULTIPLY, multiply, multiply_backward),
    OPERATION(FEINT_OP_AFFINE, affine, affine_backward),
    OPERATION(FEINT_OP_MAP, map, map_backward),
    OPERATION(FEINT_OP_SWISH, swish, swish_backward),
    OPERATION(FEINT_OP_DROPOUT, dropout, dropout_backward),
    {0},
};
