/* One step of a GRU. The backward pass computes the gates again. */
#include "cpu/tuned/tuned.h"

/* Serves both passes. */
static void gru_cell_share(const feint_call *call, const share *own)
{
    const int64_t width = call->in[2]->columns;
    for (int64_t r = own->first; r < own->end; r++)
        FOR_EACH_VECTOR (u, n, width) {
            const float *input = at(call->in[0], r, u), *hidden = at(call->in[1], r, u);
            const vector reset = sigmoid_of(load(input, n) + load(hidden, n));
            const vector update = sigmoid_of(load(input + width, n) + load(hidden + width, n));
            const vector recalled = load(hidden + 2 * width, n);
            const vector candidate = tanh_of(load(input + 2 * width, n) + reset * recalled);
            const vector change = load(at(call->in[2], r, u), n) - candidate;
            if (!call->out_gradient) {
                store(at(call->out[0], r, u), n, candidate + update * change);
                continue;
            }
            const vector dy = load(at(call->out_gradient, r, u), n);
            const vector d_candidate = dy * (1 - update) * (1 - candidate * candidate);
            const vector d_update = dy * change * update * (1 - update);
            const vector d_reset = d_candidate * recalled * reset * (1 - reset);
            for (int side = 0; side < 2; side++) {
                accumulate_gradient(call->in_gradient[side], r, u, n, d_reset);
                accumulate_gradient(call->in_gradient[side], r, width + u, n, d_update);
            }
            accumulate_gradient(call->in_gradient[0], r, 2 * width + u, n, d_candidate);
            accumulate_gradient(call->in_gradient[1], r, 2 * width + u, n, d_candidate * reset);
            accumulate_gradient(call->in_gradient[2], r, u, n, dy * update);
        }
}

static feint_status gru_cell(void *self, const feint_call *call)
{
    return share_rows(self, call, gru_cell_share, call->in[0], 3);
}

const feint_operation TUNED(gru)[] = {OPERATION(FEINT_OP_GRU_CELL, gru_cell, gru_cell), {0}};
