/* The building blocks, which have no gradient. */
#include <math.h>

#include "reference/reference.h"

static feint_status fill(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *out = call->out[0];
    for (int64_t r = 0; r < out->rows; r++)
        for (int64_t c = 0; c < out->columns; c++)
            *at(out, r, c) = (float)call->real[0];
    return FEINT_OK;
}

static feint_status copy(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0], *out = call->out[0];
    for (int64_t r = 0; r < out->rows; r++)
        for (int64_t c = 0; c < out->columns; c++)
            *at(out, r, c) = call->integer[0] ? *at(out, r, c) + *at(in, r, c) : *at(in, r, c);
    return FEINT_OK;
}

static double factor_at(const feint_call *call, int which, int64_t row, int64_t column)
{
    const feint_view *factor = call->in[which];
    return call->integer[which] ? *at(factor, column, row) : *at(factor, row, column);
}

static feint_status matmul(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *bias = call->in[2], *out = call->out[0];
    const int64_t depth = call->integer[0] ? call->in[0]->rows : call->in[0]->columns;
    for (int64_t r = 0; r < out->rows; r++)
        for (int64_t c = 0; c < out->columns; c++) {
            double sum = bias ? *at(bias, 0, c) : 0;
            for (int64_t k = 0; k < depth; k++)
                sum += factor_at(call, 0, r, k) * factor_at(call, 1, k, c);
            *at(out, r, c) = (float)(call->integer[2] ? *at(out, r, c) + sum : sum);
        }
    return FEINT_OK;
}

static feint_status add_rows(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0];
    for (int64_t c = 0; c < in->columns; c++) {
        double sum = 0;
        for (int64_t r = 0; r < in->rows; r++)
            sum += *at(in, r, c);
        *at(call->out[0], 0, c) += (float)sum;
    }
    return FEINT_OK;
}

/* A strict order on a row's columns, in which NaN counts as the least value. */
static bool ranks_before(const float *row, int64_t left, int64_t right)
{
    const float a = isnan(row[left]) ? -INFINITY : row[left];
    const float b = isnan(row[right]) ? -INFINITY : row[right];
    return a > b || (a == b && left < right);
}

static feint_status top(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *in = call->in[0], *out = call->out[0], *scores = call->out[1];
    for (int64_t r = 0; r < in->rows && out->columns > 0; r++) {
        const float *row = row_of(in, r);
        int64_t *chosen = (int64_t *)out->data + r * out->stride;
        const double total = log_sum_exp(row, in->columns, 1);
        for (int64_t k = 0; k < out->columns; k++) {
            int64_t best = -1;
            for (int64_t c = 0; c < in->columns; c++)
                if ((k == 0 || ranks_before(row, chosen[k - 1], c)) &&
                    (best < 0 || ranks_before(row, c, best)))
                    best = c;
            chosen[k] = best;
            if (scores)
                *at(scores, r, k) = (float)(row[best] - total);
        }
    }
    return FEINT_OK;
}

const feint_operation reference_blocks[] = {
    OPERATION(FEINT_OP_FILL, fill, NULL),     OPERATION(FEINT_OP_COPY, copy, NULL),
    OPERATION(FEINT_OP_MATMUL, matmul, NULL), OPERATION(FEINT_OP_ADD_ROWS, add_rows, NULL),
    OPERATION(FEINT_OP_TOP, top, NULL),       {0},
};
