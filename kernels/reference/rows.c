/* Operations on whole rows. */
#include <math.h>

#include "reference/reference.h"

static feint_status gather(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *out = call->out[0];
    for (int64_t r = 0; r < out->rows; r++)
        for (int64_t c = 0; c < out->columns; c++)
            *at(out, r, c) = *at(call->in[0], integer_at(call->in[1], r, 0), c);
    return FEINT_OK;
}

static feint_status gather_backward(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *dy = call->out_gradient;
    for (int64_t r = 0; r < dy->rows; r++)
        for (int64_t c = 0; c < dy->columns; c++)
            add_gradient(call->in_gradient[0], integer_at(call->in[1], r, 0), c, *at(dy, r, c));
    return FEINT_OK;
}

static double sum_of_row(const feint_view *in, int64_t row)
{
    double total = 0;
    for (int64_t c = 0; c < in->columns; c++)
        total += *at(in, row, c);
    return total;
}

static feint_status sum(void *self, const feint_call *call)
{
    (void)self;
    double total = 0;
    for (int64_t r = 0; r < call->in[0]->rows; r++)
        total += sum_of_row(call->in[0], r);
    *at(call->out[0], 0, 0) = (float)total;
    return FEINT_OK;
}

static feint_status row_sum(void *self, const feint_call *call)
{
    (void)self;
    for (int64_t r = 0; r < call->in[0]->rows; r++)
        *at(call->out[0], r, 0) = (float)sum_of_row(call->in[0], r);
    return FEINT_OK;
}

/* Serves both sums. */
static feint_status sum_backward(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0];
    for (int64_t r = 0; r < in->rows; r++)
        for (int64_t c = 0; c < in->columns; c++)
            add_gradient(call->in_gradient[0], r, c, *repeated_at(call->out_gradient, r, c));
    return FEINT_OK;
}

/* A NaN wins, so that it is not lost. */
static int64_t column_of_least(const feint_view *in, int64_t row)
{
    int64_t least = 0;
    for (int64_t c = 1; c < in->columns; c++)
        if (*at(in, row, c) < *at(in, row, least) || isnan(*at(in, row, c)))
            least = c;
    return least;
}

static feint_status row_min(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0];
    for (int64_t r = 0; r < in->rows; r++)
        *at(call->out[0], r, 0) = in->columns > 0 ? *at(in, r, column_of_least(in, r)) : INFINITY;
    return FEINT_OK;
}

static feint_status row_min_backward(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0];
    for (int64_t r = 0; r < in->rows && in->columns > 0; r++)
        add_gradient(call->in_gradient[0], r, column_of_least(in, r),
                     *at(call->out_gradient, r, 0));
    return FEINT_OK;
}

static double with_residual(const feint_call *call, int64_t row, int64_t column)
{
    const double x = *at(call->in[0], row, column);
    return call->in[1] ? x + *at(call->in[1], row, column) : x;
}

static double normalised(const feint_call *call, int64_t row, int64_t column)
{
    const float *kept = row_of(call->out[1], row);
    return (with_residual(call, row, column) - kept[0]) * kept[1];
}

static feint_status layer_norm(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *gain = call->in[2], *bias = call->in[3], *out = call->out[0];
    const double width = (double)out->columns;
    for (int64_t r = 0; r < out->rows; r++) {
        double mean = 0, variance = 0;
        for (int64_t c = 0; c < out->columns; c++)
            mean += with_residual(call, r, c) / width;
        for (int64_t c = 0; c < out->columns; c++)
            variance += pow(with_residual(call, r, c) - mean, 2) / width;
        *at(call->out[1], r, 0) = (float)mean;
        *at(call->out[1], r, 1) = (float)(1 / sqrt(variance + call->real[0]));
        for (int64_t c = 0; c < out->columns; c++)
            *at(out, r, c) = (float)(normalised(call, r, c) * *at(gain, 0, c) + *at(bias, 0, c));
    }
    return FEINT_OK;
}

static feint_status layer_norm_backward(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *gain = call->in[2], *dy = call->out_gradient;
    const double width = (double)dy->columns;
    for (int64_t r = 0; r < dy->rows; r++) {
        double mean = 0, correlation = 0;
        for (int64_t c = 0; c < dy->columns; c++) {
            const double scaled = (double)*at(dy, r, c) * *at(gain, 0, c);
            mean += scaled / width;
            correlation += scaled * normalised(call, r, c) / width;
        }
        for (int64_t c = 0; c < dy->columns; c++) {
            const double x = normalised(call, r, c), d = *at(dy, r, c);
            const double dx =
                (d * *at(gain, 0, c) - mean - x * correlation) * *at(call->out[1], r, 1);
            add_gradient(call->in_gradient[0], r, c, dx);
            add_gradient(call->in_gradient[1], r, c, dx);
            add_gradient(call->in_gradient[2], 0, c, d * x);
            add_gradient(call->in_gradient[3], 0, c, d);
        }
    }
    return FEINT_OK;
}

static feint_status rms_norm(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0], *gain = call->in[1];
    for (int64_t r = 0; r < in->rows; r++) {
        double mean_square = 0;
        for (int64_t c = 0; c < in->columns; c++)
            mean_square += pow(*at(in, r, c), 2) / (double)in->columns;
        const double scale = 1 / sqrt(mean_square + call->real[0]);
        *at(call->out[1], r, 0) = (float)scale;
        for (int64_t c = 0; c < in->columns; c++)
            *at(call->out[0], r, c) = (float)(*at(in, r, c) * scale * *at(gain, 0, c));
    }
    return FEINT_OK;
}

static feint_status rms_norm_backward(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0], *gain = call->in[1], *dy = call->out_gradient;
    for (int64_t r = 0; r < in->rows; r++) {
        const double scale = *at(call->out[1], r, 0);
        double correlation = 0;
        for (int64_t c = 0; c < in->columns; c++)
            correlation += *at(in, r, c) * scale * *at(dy, r, c) * *at(gain, 0, c);
        correlation /= (double)in->columns;
        for (int64_t c = 0; c < in->columns; c++) {
            const double x = *at(in, r, c) * scale, d = *at(dy, r, c);
            add_gradient(call->in_gradient[0], r, c,
                         (d * *at(gain, 0, c) - x * correlation) * scale);
            add_gradient(call->in_gradient[1], 0, c, d * x);
        }
    }
    return FEINT_OK;
}

/* Both operations: the plain one has a smoothing of 0. */
static feint_status cross_entropy(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0];
    for (int64_t r = 0; r < in->rows; r++) {
        const double total = log_sum_exp(row_of(in, r), in->columns, 1);
        double loss = (1 - call->real[0]) * (total - *at(in, r, integer_at(call->in[1], r, 0)));
        for (int64_t c = 0; c < in->columns && call->real[0] > 0; c++)
            loss += call->real[0] / (double)in->columns * (total - *at(in, r, c));
        *at(call->out[0], r, 0) = (float)loss;
        *at(call->out[1], r, 0) = (float)total;
    }
    return FEINT_OK;
}

static feint_status cross_entropy_backward(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0];
    for (int64_t r = 0; r < in->rows; r++) {
        const double total = log_sum_exp(row_of(in, r), in->columns, 1);
        for (int64_t c = 0; c < in->columns; c++) {
            const double wanted = (c == integer_at(call->in[1], r, 0)) * (1 - call->real[0]) +
                                  call->real[0] / (double)in->columns;
            const double slope = exp(*at(in, r, c) - total) - wanted;
            add_gradient(call->in_gradient[0], r, c, *at(call->out_gradient, r, 0) * slope);
        }
    }
    return FEINT_OK;
}

const feint_operation reference_rows[] = {
    OPERATION(FEINT_OP_GATHER, gather, gather_backward),
    OPERATION(FEINT_OP_SUM, sum, sum_backward),
    OPERATION(FEINT_OP_ROW_SUM, row_sum, sum_backward),
    OPERATION(FEINT_OP_ROW_MIN, row_min, row_min_backward),
    OPERATION(FEINT_OP_LAYER_NORM, layer_norm, layer_norm_backward),
    OPERATION(FEINT_OP_RMS_NORM, rms_norm, rms_norm_backward),
    OPERATION(FEINT_OP_CROSS_ENTROPY, cross_entropy, cross_entropy_backward),
    OPERATION(FEINT_OP_SMOOTHED_CROSS_ENTROPY, cross_entropy, cross_entropy_backward),
    {0},
};
