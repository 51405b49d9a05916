/* The LSTM over whole segments. A thread steps a group of them together, so that one pass over the
 * weight serves them all. The weight's gradient is one product at the end. */
#include "cpu/tuned/multiply.h"

enum { INPUT, FORGET, CANDIDATE, OUTPUT, GATES };
enum { GROUP = 4 * TILE_ROWS, NO_ROW = -1 };

typedef struct group {
    const feint_call *call;
    int64_t width;
    feint_segment members[GROUP]; /* longest first, so that those still running come first */
    int64_t count;
    factor weight; /* as the right side of this pass's product */

    /* A row for each member: the state, or its gradient; the cell's gradient; the gates' sums. */
    float *states;
    float *cells;
    float *gates;
    float *packing;

    /* In the backward pass, a row for each entry. */
    float *gate_gradients;
    float *states_before;
} group;

/* The row that a member reads at its `step`th step. */
static int64_t row_at_step(const group *g, int64_t member, int64_t step)
{
    const feint_segment s = g->members[member];
    return step < 0 ? NO_ROW : s.first + (g->call->integer[0] ? s.count - 1 - step : step);
}

static int64_t running_at(const group *g, int64_t step)
{
    int64_t running = 0;
    while (running < g->count && g->members[running].count > step)
        running++;
    return running;
}

INLINE vector load_state(const feint_view *states, int64_t row, int64_t unit, int64_t count)
{
    return row == NO_ROW ? splat(0) : load(at(states, row, unit), count);
}

/* A strip of one row times the weight, going along the depth by `direction`, 1 or -1. Two
 * depths at a time keep enough sums in flight. */
INLINE void multiply_row(float *to, const float *from, factor weight, int64_t depth,
                         int64_t direction)
{
    vector sums[2][STRIP_VECTORS] = {{{0}}};
    for (int64_t left = depth, k = direction > 0 ? 0 : depth - 2; left > 0;
         left -= 2, k += 2 * direction) {
        UNROLLED
        for (int i = 0; i < 2 * STRIP_VECTORS; i++) {
            const int64_t row = i / STRIP_VECTORS, v = i % STRIP_VECTORS;
            sums[row][v] +=
                from[k + row] * load(weight.data + (k + row) * weight.stride + v * LANES, LANES);
        }
    }
    UNROLLED
    for (int v = 0; v < STRIP_VECTORS; v++)
        store(to + v * LANES, LANES, sums[0][v] + sums[1][v]);
}

/* to [rows, columns] = from [rows, depth] times the weight. A single row waits for the weight to be
 * read, so each step starts where the one before ended, on what is still in the nearest cache. */
static void apply_weight(const group *g, int64_t step, float *to, const float *from, int64_t rows,
                         int64_t columns, int64_t depth)
{
    if (rows == 1 && columns % STRIP == 0 && depth % 2 == 0) {
        for (int64_t c = 0; c < columns; c += STRIP)
            multiply_row(to + c, from, factor_from(g->weight, 0, c), depth, step % 2 ? 1 : -1);
        return;
    }
    const product p = {.rows = rows,
                       .columns = columns,
                       .depth = depth,
                       .a = {from, depth, false},
                       .b = g->weight,
                       .c = to,
                       .c_stride = columns};
    multiply_alone(&p, g->packing);
}

static void step_member(const group *g, int64_t member, int64_t step)
{
    const feint_call *call = g->call;
    const int64_t w = g->width, row = row_at_step(g, member, step);
    const int64_t before = row_at_step(g, member, step - 1);
    const float *input = row_of(call->in[0], row), *bias = call->in[3]->data;
    const float *hidden = g->gates + member * GATES * w;
    float *kept = row_of(call->out[1], row);
    for (int64_t gate = 0; gate < GATES; gate++)
        FOR_EACH_VECTOR (u, n, w) {
            const int64_t c = gate * w + u;
            const vector sum = load(input + c, n) + load(bias + c, n) + load(hidden + c, n);
            store(kept + c, n, gate == CANDIDATE ? tanh_of(sum) : sigmoid_of(sum));
        }
    FOR_EACH_VECTOR (u, n, w) {
        const vector cell =
            load(kept + FORGET * w + u, n) * load_state(call->out[2], before, u, n) +
            load(kept + INPUT * w + u, n) * load(kept + CANDIDATE * w + u, n);
        const vector state = load(kept + OUTPUT * w + u, n) * tanh_of(cell);
        store(at(call->out[2], row, u), n, cell);
        store(at(call->out[0], row, u), n, state);
        store(g->states + member * w + u, n, state);
    }
}

static void forward_group(const group *g)
{
    fill_row(g->gates, g->count * GATES * g->width, 0);
    for (int64_t step = 0; step < g->members[0].count; step++) {
        const int64_t running = running_at(g, step);
        if (step > 0)
            apply_weight(g, step, g->gates, g->states, running, GATES * g->width, g->width);
        for (int64_t member = 0; member < running; member++)
            step_member(g, member, step);
    }
}

static void step_member_backward(const group *g, int64_t member, int64_t step)
{
    const feint_call *call = g->call;
    const int64_t w = g->width, row = row_at_step(g, member, step);
    const int64_t before = row_at_step(g, member, step - 1);
    const float *kept = row_of(call->out[1], row);
    FOR_EACH_VECTOR (u, n, w) {
        const vector input = load(kept + INPUT * w + u, n), forget = load(kept + FORGET * w + u, n);
        const vector candidate = load(kept + CANDIDATE * w + u, n);
        const vector output = load(kept + OUTPUT * w + u, n);
        const vector squashed = tanh_of(load_state(call->out[2], row, u, n));
        const vector d_state =
            load(g->states + member * w + u, n) + load(at(call->out_gradient, row, u), n);
        const vector d_cell =
            load(g->cells + member * w + u, n) + d_state * (output * (1 - squashed * squashed));
        const vector d_gates[GATES] = {
            d_cell * (candidate * input * (1 - input)),
            d_cell * (load_state(call->out[2], before, u, n) * forget * (1 - forget)),
            d_cell * (input * (1 - candidate * candidate)),
            d_state * (squashed * output * (1 - output)),
        };
        UNROLLED
        for (int i = 0; i < GATES; i++) {
            store(g->gates + (member * GATES + i) * w + u, n, d_gates[i]);
            store(g->gate_gradients + (row * GATES + i) * w + u, n, d_gates[i]);
            accumulate_gradient(call->in_gradient[0], row, i * w + u, n, d_gates[i]);
        }
        store(g->cells + member * w + u, n, d_cell * forget);
        store(g->states_before + row * w + u, n, load_state(call->out[0], before, u, n));
    }
}

static void backward_group(const group *g, float *bias_gradient)
{
    const int64_t gates = GATES * g->width;
    fill_row(g->states, g->count * g->width, 0);
    fill_row(g->cells, g->count * g->width, 0);
    for (int64_t step = g->members[0].count - 1; step >= 0; step--) {
        const int64_t running = running_at(g, step);
        for (int64_t member = 0; member < running; member++) {
            step_member_backward(g, member, step);
            add_row(bias_gradient, g->gates + member * gates, gates);
        }
        if (step > 0)
            apply_weight(g, step, g->states, g->gates, running, g->width, gates);
    }
}

static void enlist(group *g, feint_segment segment)
{
    int64_t place = g->count++;
    for (; place > 0 && g->members[place - 1].count < segment.count; place--)
        g->members[place] = g->members[place - 1];
    g->members[place] = segment;
}

static void lstm_share(const feint_call *call, const share *own)
{
    group g = *(const group *)own->context;
    g.states = own->scratch;
    g.cells = g.states + round_up(GROUP * g.width, LINE_FLOATS);
    g.gates = g.cells + round_up(GROUP * g.width, LINE_FLOATS);
    g.packing = g.gates + GROUP * GATES * g.width;
    const span mine = segments_of(own, call->in[1]);
    for (int64_t done = 0; done < mine.count; done += GROUP) {
        g.count = 0;
        while (g.count < least_of(mine.count - done, GROUP))
            enlist(&g, segment_at(call->in[1], mine.first + done + g.count));
        if (call->out_gradient)
            backward_group(&g, own->sums);
        else
            forward_group(&g);
    }
}

/* The sums are the bias's gradient. */
static feint_status share_groups(cpu_device *device, const group *g)
{
    const int64_t gates = GATES * g->width, items = segment_items(g->call->in[1]);
    const work job = {
        .kernel = lstm_share,
        .items = items,
        .cost = g->call->in[1]->rows > 1 ? items * gates * (3 + g->width / 16) : 0,
        .scratch = GROUP * (gates + 2 * g->width) + 2 * LINE_FLOATS +
                   packing_floats(&(product){.rows = GROUP, .columns = gates, .depth = gates}),
        .sums = gates,
        .context = g};
    return share_work(device, g->call, &job);
}

static feint_status lstm(void *self, const feint_call *call)
{
    cpu_device *device = self;
    const int64_t width = call->out[0]->columns, stride = round_up(GATES * width, LINE_FLOATS);
    float *transposed = arena_reserve(&device->common, width * stride);
    if (!transposed)
        return kernel_out_of_memory(self);
    const factor weight = {call->in[2]->data, width, true};
    pack(&(packing){weight, width, GATES * width, NO_PAIRS, transposed, stride, stride, 0});
    const group g = {.call = call, .width = width, .weight = {transposed, stride, false}};
    return share_groups(device, &g);
}

static feint_status lstm_backward(void *self, const feint_call *call)
{
    cpu_device *device = self;
    const int64_t entries = call->out[0]->rows, width = call->out[0]->columns;
    const int64_t gates = GATES * width;
    group g = {.call = call, .width = width, .weight = {call->in[2]->data, width, false}};
    g.gate_gradients = arena_reserve(&device->common, entries * (gates + width));
    if (!g.gate_gradients)
        return kernel_out_of_memory(self);
    g.states_before = g.gate_gradients + entries * gates;
    FEINT_TRY(share_groups(device, &g));
    if (call->in_gradient[3])
        add_row(call->in_gradient[3]->data, work_sums(device), gates);
    if (!call->in_gradient[2])
        return FEINT_OK;
    const product p = {.rows = gates,
                       .columns = width,
                       .depth = entries,
                       .a = {g.gate_gradients, gates, true},
                       .b = {g.states_before, width, false},
                       .c = call->in_gradient[2]->data,
                       .c_stride = width,
                       .adds = true};
    return multiply_shared(device, &p);
}

const feint_operation TUNED(lstm)[] = {OPERATION(FEINT_OP_LSTM, lstm, lstm_backward), {0}};
