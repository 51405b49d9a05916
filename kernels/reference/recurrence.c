/* The LSTM over whole segments, and one step of a GRU. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reference/reference.h"

enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, LSTM_GATES };
enum { NO_ROW = -1 };

/* The row that the LSTM reads at its `step`th step over a segment. */
static int64_t row_at_step(const feint_call *call, feint_segment segment, int64_t step)
{
    if (step < 0)
        return NO_ROW;
    return segment.first + (call->integer[0] ? segment.count - 1 - step : step);
}

static double state_at(const feint_view *states, int64_t row, int64_t unit)
{
    return row == NO_ROW ? 0 : *at(states, row, unit);
}

static void lstm_step(const feint_call *call, int64_t row, int64_t before)
{
    const feint_view *weight = call->in[2], *states = call->out[0], *cells = call->out[2];
    const int64_t width = states->columns;
    float *gates = row_of(call->out[1], row);
    for (int64_t g = 0; g < LSTM_GATES * width; g++) {
        double sum = (double)*at(call->in[0], row, g) + *at(call->in[3], 0, g);
        for (int64_t u = 0; u < width; u++)
            sum += *at(weight, g, u) * state_at(states, before, u);
        gates[g] = (float)(g / width == CANDIDATE ? tanh(sum) : sigmoid(sum));
    }
    for (int64_t u = 0; u < width; u++) {
        const double cell = gates[FORGET_GATE * width + u] * state_at(cells, before, u) +
                            (double)gates[INPUT_GATE * width + u] * gates[CANDIDATE * width + u];
        *at(cells, row, u) = (float)cell;
        *at(states, row, u) = (float)(gates[OUTPUT_GATE * width + u] * tanh(cell));
    }
}

static feint_status lstm(void *self, const feint_call *call)
{
    (void)self;
    for (int64_t s = 0; s < call->in[1]->rows; s++) {
        const feint_segment segment = segment_at(call->in[1], s);
        for (int64_t step = 0; step < segment.count; step++)
            lstm_step(call, row_at_step(call, segment, step), row_at_step(call, segment, step - 1));
    }
    return FEINT_OK;
}

/* `carried` holds the gradients of the state and of the cell that come from later steps, and then
 * room for those of the gates. */
static void lstm_step_backward(const feint_call *call, int64_t row, int64_t before, double *carried)
{
    const feint_view *weight = call->in[2], *states = call->out[0], *cells = call->out[2];
    const int64_t width = states->columns;
    const float *gates = row_of(call->out[1], row);
    double *d_state = carried, *d_cell = carried + width, *d_gates = carried + 2 * width;
    for (int64_t u = 0; u < width; u++) {
        const double i = gates[INPUT_GATE * width + u], f = gates[FORGET_GATE * width + u];
        const double g = gates[CANDIDATE * width + u], o = gates[OUTPUT_GATE * width + u];
        const double squashed = tanh(state_at(cells, row, u));
        const double dh = d_state[u] + *at(call->out_gradient, row, u);
        const double dc = d_cell[u] + dh * o * (1 - squashed * squashed);
        d_gates[INPUT_GATE * width + u] = dc * g * i * (1 - i);
        d_gates[FORGET_GATE * width + u] = dc * state_at(cells, before, u) * f * (1 - f);
        d_gates[CANDIDATE * width + u] = dc * i * (1 - g * g);
        d_gates[OUTPUT_GATE * width + u] = dh * squashed * o * (1 - o);
        d_cell[u] = dc * f;
        d_state[u] = 0;
    }
    for (int64_t g = 0; g < LSTM_GATES * width; g++) {
        add_gradient(call->in_gradient[0], row, g, d_gates[g]);
        add_gradient(call->in_gradient[3], 0, g, d_gates[g]);
        for (int64_t u = 0; u < width; u++) {
            add_gradient(call->in_gradient[2], g, u, d_gates[g] * state_at(states, before, u));
            d_state[u] += d_gates[g] * *at(weight, g, u);
        }
    }
}

static feint_status lstm_backward(void *self, const feint_call *call)
{
    const size_t bytes = (size_t)((2 + LSTM_GATES) * call->out[0]->columns + 1) * sizeof(double);
    double *carried = malloc(bytes);
    if (!carried)
        return kernel_out_of_memory(self);
    for (int64_t s = 0; s < call->in[1]->rows; s++) {
        const feint_segment segment = segment_at(call->in[1], s);
        memset(carried, 0, bytes);
        for (int64_t step = segment.count - 1; step >= 0; step--)
            lstm_step_backward(call, row_at_step(call, segment, step),
                               row_at_step(call, segment, step - 1), carried);
    }
    free(carried);
    return FEINT_OK;
}

typedef struct gru_gates {
    double reset;
    double update;
    double candidate;
    double hidden_candidate; /* the hidden side of the candidate, before the reset */
} gru_gates;

static gru_gates gru_gates_at(const feint_call *call, int64_t row, int64_t unit)
{
    const int64_t width = call->in[2]->columns;
    const float *input = at(call->in[0], row, unit), *hidden = at(call->in[1], row, unit);
    gru_gates gates = {.reset = sigmoid((double)input[0] + hidden[0]),
                       .update = sigmoid((double)input[width] + hidden[width]),
                       .hidden_candidate = hidden[2 * width]};
    gates.candidate = tanh(input[2 * width] + gates.reset * gates.hidden_candidate);
    return gates;
}

static feint_status gru_cell(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *before = call->in[2];
    for (int64_t r = 0; r < before->rows; r++)
        for (int64_t u = 0; u < before->columns; u++) {
            const gru_gates g = gru_gates_at(call, r, u);
            *at(call->out[0], r, u) =
                (float)((1 - g.update) * g.candidate + g.update * *at(before, r, u));
        }
    return FEINT_OK;
}

static feint_status gru_cell_backward(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *before = call->in[2];
    const int64_t width = before->columns;
    for (int64_t r = 0; r < before->rows; r++)
        for (int64_t u = 0; u < width; u++) {
            const gru_gates g = gru_gates_at(call, r, u);
            const double dy = *at(call->out_gradient, r, u);
            const double candidate = dy * (1 - g.update) * (1 - g.candidate * g.candidate);
            const double update =
                dy * (*at(before, r, u) - g.candidate) * g.update * (1 - g.update);
            const double reset = candidate * g.hidden_candidate * g.reset * (1 - g.reset);
            for (int side = 0; side < 2; side++) {
                add_gradient(call->in_gradient[side], r, u, reset);
                add_gradient(call->in_gradient[side], r, width + u, update);
            }
            add_gradient(call->in_gradient[0], r, 2 * width + u, candidate);
            add_gradient(call->in_gradient[1], r, 2 * width + u, candidate * g.reset);
            add_gradient(call->in_gradient[2], r, u, dy * g.update);
        }
    return FEINT_OK;
}

const feint_operation reference_recurrence[] = {
    OPERATION(FEINT_OP_LSTM, lstm, lstm_backward),
    OPERATION(FEINT_OP_GRU_CELL, gru_cell, gru_cell_backward),
    {0},
};
