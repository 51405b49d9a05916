/* The GRU's step, and an LSTM that runs a whole segment in one block. */
#include "device.cuh"

/* ---- GRU ---- */

typedef struct gru_gates {
    float reset;
    float update;
    float candidate;
    float hidden_candidate; /* the hidden side of `candidate`, before the reset */
} gru_gates;

DEVICE gru_gates gru_gates_at(const operands *call, int64_t r, int64_t unit)
{
    const int64_t units = call->out[0].columns;
    const float *input = &AT(call->in[0], r, unit), *hidden = &AT(call->in[1], r, unit);
    gru_gates gates;
    gates.reset = sigmoid(input[0] + hidden[0]);
    gates.update = sigmoid(input[units] + hidden[units]);
    gates.hidden_candidate = hidden[2 * units];
    gates.candidate = tanhf(input[2 * units] + gates.reset * gates.hidden_candidate);
    return gates;
}

KERNEL gru_cell_kernel(const operands call)
{
    FOR_ELEMENTS (r, unit, call.out[0]) {
        const gru_gates gates = gru_gates_at(&call, r, unit);
        AT(call.out[0], r, unit) =
            (1 - gates.update) * gates.candidate + gates.update * AT(call.in[2], r, unit);
    }
}

KERNEL gru_cell_backward_kernel(const operands call)
{
    const int64_t units = call.out[0].columns;
    FOR_ELEMENTS (r, unit, call.out[0]) {
        const gru_gates gates = gru_gates_at(&call, r, unit);
        const float g = AT(call.out_gradient, r, unit), before = AT(call.in[2], r, unit);
        const float candidate = g * (1 - gates.update) * (1 - gates.candidate * gates.candidate);
        const float update = g * (before - gates.candidate) * gates.update * (1 - gates.update);
        const float reset = candidate * gates.hidden_candidate * gates.reset * (1 - gates.reset);
        add_if_wanted(call.in_gradient[0], r, unit, reset);
        add_if_wanted(call.in_gradient[0], r, units + unit, update);
        add_if_wanted(call.in_gradient[0], r, 2 * units + unit, candidate);
        add_if_wanted(call.in_gradient[1], r, unit, reset);
        add_if_wanted(call.in_gradient[1], r, units + unit, update);
        add_if_wanted(call.in_gradient[1], r, 2 * units + unit, candidate * gates.reset);
        add_if_wanted(call.in_gradient[2], r, unit, g * gates.update);
    }
}

/* ---- LSTM. Steps hand their state on through the outputs, so any width fits ---- */

enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, GATES };

#define FOR_THREADS(i, count) FOR_STRIDED (i, threadIdx.x, count, blockDim.x)

/* The row of a segment's `step`th step, or -1 if it has none. */
DEVICE int64_t row_of(const operands *call, int64_t s, int64_t step)
{
    const feint_segment segment = call->in[1].segments[s];
    if (step < 0 || step >= segment.count)
        return -1;
    return segment.first + (call->integer[0] ? segment.count - 1 - step : step);
}

/* A row of x, or zeros if it is -1, times a column of `weight`. */
DEVICE float row_times_column(matrix x, int64_t row, matrix weight, int64_t column)
{
    float sum = 0;
    if (row >= 0)
        for (int64_t i = 0; i < x.columns; i++)
            sum += AT(x, row, i) * AT(weight, i, column);
    return sum;
}

KERNEL lstm_kernel(const operands call)
{
    const matrix states = call.out[0], gates = call.out[1], cells = call.out[2];
    const int64_t units = states.columns;
    FOR_SEGMENTS (s, call.in[1])
        for (int64_t step = 0; step < call.in[1].segments[s].count; step++) {
            const int64_t row = row_of(&call, s, step), before = row_of(&call, s, step - 1);
            FOR_THREADS (i, GATES * units) {
                const float sum = AT(call.in[0], row, i) + call.in[3].data[i] +
                                  row_times_column(states, before, call.scratch[0], i);
                const bool candidate = i >= CANDIDATE * units && i < OUTPUT_GATE * units;
                AT(gates, row, i) = candidate ? tanhf(sum) : sigmoid(sum);
            }
            __syncthreads(); /* every gate is written */
            FOR_THREADS (unit, units) {
                const float *gate = &AT(gates, row, unit);
                const float old = before < 0 ? 0 : AT(cells, before, unit);
                const float cell = gate[FORGET_GATE * units] * old +
                                   gate[INPUT_GATE * units] * gate[CANDIDATE * units];
                AT(cells, row, unit) = cell;
                AT(states, row, unit) = gate[OUTPUT_GATE * units] * tanhf(cell);
            }
            __syncthreads(); /* every state is written */
        }
}

DEVICE void lstm_unit_backward(const operands *call, int64_t s, int64_t step, int64_t unit)
{
    const matrix changes = call->scratch[0], cells = call->out[2];
    const int64_t units = cells.columns, row = row_of(call, s, step);
    const int64_t before = row_of(call, s, step - 1), after = row_of(call, s, step + 1);
    const float *gate = &AT(call->out[1], row, unit);
    const float input = gate[INPUT_GATE * units], forget = gate[FORGET_GATE * units];
    const float candidate = gate[CANDIDATE * units], output = gate[OUTPUT_GATE * units];
    const float squashed = tanhf(AT(cells, row, unit));
    const float old = before < 0 ? 0 : AT(cells, before, unit);
    float *carried = &AT(call->scratch[2], s, unit);

    const float state =
        AT(call->out_gradient, row, unit) + row_times_column(changes, after, call->in[2], unit);
    const float cell = state * output * (1 - squashed * squashed) + (after < 0 ? 0 : *carried);
    const float change[GATES] = {
        cell * candidate * input * (1 - input),
        cell * old * forget * (1 - forget),
        cell * input * (1 - candidate * candidate),
        state * squashed * output * (1 - output),
    };
    for (int i = 0; i < GATES; i++) {
        AT(changes, row, i * units + unit) = change[i];
        add_if_wanted(call->in_gradient[0], row, i * units + unit, change[i]);
    }
    *carried = cell * forget;
    AT(call->scratch[1], row, unit) = before < 0 ? 0 : AT(call->out[0], before, unit);
}

KERNEL lstm_backward_kernel(const operands call)
{
    FOR_SEGMENTS (s, call.in[1])
        for (int64_t step = call.in[1].segments[s].count - 1; step >= 0; step--) {
            FOR_THREADS (unit, call.out[0].columns)
                lstm_unit_backward(&call, s, step, unit);
            __syncthreads(); /* every gate's gradient is written */
        }
}
