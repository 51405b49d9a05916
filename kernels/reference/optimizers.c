/* The optimizers' operations, which work in place. */
#include <math.h>

#include "reference/reference.h"

static feint_status add_squares(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0];
    double sum = 0;
    for (int64_t r = 0; r < in->rows; r++)
        for (int64_t c = 0; c < in->columns; c++)
            sum += (double)*at(in, r, c) * *at(in, r, c);
    *at(call->out[0], 0, 0) += (float)sum;
    return FEINT_OK;
}

double clipping_factor(const feint_call *call)
{
    if (!call->in[2])
        return 1;
    const double squares = *at(call->in[2], 0, 0);
    const double factor = call->real[5] / (sqrt(squares) + 1e-6);
    return factor > 1 ? 1 : factor;
}

static feint_status adam(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *gradient = call->in[0];
    const double beta1 = call->real[0], beta2 = call->real[1], rate = call->real[2];
    const double epsilon = call->real[3], shrink = call->real[4], clipping = clipping_factor(call);
    for (int64_t r = 0; r < gradient->rows; r++) {
        const int64_t row = call->in[1] ? integer_at(call->in[1], r, 0) : r;
        for (int64_t c = 0; c < gradient->columns; c++) {
            const double g = *at(gradient, r, c) * clipping;
            const double m = beta1 * *at(call->out[1], row, c) + (1 - beta1) * g;
            const double v = beta2 * *at(call->out[2], row, c) + (1 - beta2) * g * g;
            float *weight = at(call->out[0], row, c);
            *weight = (float)(shrink * *weight - rate * m / (sqrt(v) + epsilon));
            *at(call->out[1], row, c) = (float)m;
            *at(call->out[2], row, c) = (float)v;
        }
    }
    return FEINT_OK;
}

static feint_status adam_replay(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *deferred = call->in[0], *steps = call->in[1], *powers = call->in[2];
    for (int64_t r = 0; r < deferred->rows; r++) {
        const int64_t row = integer_at(deferred, r, 0), missed = integer_at(deferred, r, 1);
        const int64_t place = integer_at(deferred, r, 2);
        const double m_decay = pow(call->real[0], (double)missed);
        const double v_decay = pow(call->real[1], (double)missed);
        for (int64_t c = 0; c < call->out[0]->columns; c++) {
            const double m = *at(call->out[1], row, c), v = *at(call->out[2], row, c);
            double sum = 0;
            for (int64_t j = 0; j < missed && j < powers->columns; j++)
                sum += (double)*at(steps, 0, place + j) * *at(powers, 0, j) /
                       (sqrt(v) + (double)*at(steps, 1, place + j) * *at(powers, 1, j));
            *at(call->out[0], row, c) -= (float)(m * sum);
            *at(call->out[1], row, c) = (float)(m * m_decay);
            *at(call->out[2], row, c) = (float)(v * v_decay);
        }
    }
    return FEINT_OK;
}

const feint_operation reference_optimizers[] = {
    OPERATION(FEINT_OP_ADD_SQUARES, add_squares, NULL),
    OPERATION(FEINT_OP_ADAM, adam, NULL),
    OPERATION(FEINT_OP_ADAM_REPLAY, adam_replay, NULL),
    {0},
};
