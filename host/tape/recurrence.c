#include <stdlib.h>

#include "tape/node.h"

static bool suits_recurrence(tape *t, const node *step, int64_t gates_per_unit)
{
    const feint_tensor *gates = step->in[0], *segments = step->in[1];
    const feint_tensor *weight = step->in[2], *bias = step->in[3];
    const int64_t width = gates_per_unit * COLUMNS(weight);
    return node_requires(t, step,
                         has_shape(gates, segment_entries(segments), width) &&
                             ROWS(weight) == width && has_shape(bias, 1, width),
                         "gates [entries, G], weight [G, H] and bias [1, G], where G is 4H for an "
                         "LSTM and 3H for a GRU");
}

static feint_tensor *lstm(const feint_tape *table, feint_tensor *gates, feint_tensor *segments,
                          feint_tensor *weight, feint_tensor *bias, int32_t reverse)
{
    tape *t = tape_of(table);
    node *step = node_begin_kernel(t, KERNEL_LSTM, INPUTS(gates, segments, weight, bias));
    if (!step || !suits_recurrence(t, step, 4) ||
        !node_output(t, step, ROWS(gates), COLUMNS(weight)) ||
        !node_output(t, step, ROWS(gates), COLUMNS(gates)))
        return NULL;
    step->call.integer[0] = reverse != 0;
    return node_run(t, step, ROWS(gates), COLUMNS(weight));
}

static feint_tensor *gru_step(const feint_tape *table, feint_tensor *gates, feint_tensor *state,
                              feint_tensor *weight, feint_tensor *bias)
{
    tape *t = tape_of(table);
    feint_tensor *hidden = table->linear(table, state, weight, bias);
    node *step = node_begin_kernel(t, KERNEL_GRU_CELL, INPUTS(gates, hidden, state));
    if (!step || !node_requires(t, step,
                                has_shape(gates, ROWS(state), 3 * COLUMNS(state)) &&
                                    COLUMNS(hidden) == COLUMNS(gates),
                                "gates [R, 3H] for a state [R, H]"))
        return NULL;
    return node_run(t, step, ROWS(state), COLUMNS(state));
}

static int longest_first(const void *left, const void *right)
{
    const feint_segment *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

/* The entries in order of time. The longest segments come first, so that those still running at any
 * time are the first rows of the time before. */
typedef struct time_order {
    int64_t times;
    int64_t *batch_sizes; /* [times]: how many segments are still running */
    int64_t *entry_at;    /* [entries] */
    int64_t *place_of;    /* [entries]: its inverse */
} time_order;

static time_order order_by_time(tape *t, const feint_tensor *segments, bool reverse)
{
    const int64_t count = ROWS(segments), entries = segment_entries(segments);
    feint_segment *sorted = pool_zeroed(&t->memory, count + 1, sizeof *sorted);
    for (int64_t i = 0; i < count; i++)
        sorted[i] = ((const feint_segment *)segments->view.host)[i];
    qsort(sorted, (size_t)count, sizeof *sorted, longest_first);

    /* An empty batch takes one step too, so that every rank records the same weights. */
    time_order by_time = {.times = MAX(sorted[0].count, 1)};
    by_time.batch_sizes =
        pool_zeroed(&t->memory, by_time.times + 2 * entries, sizeof *by_time.batch_sizes);
    by_time.entry_at = by_time.batch_sizes + by_time.times;
    by_time.place_of = by_time.entry_at + entries;
    for (int64_t time = 0, place = 0; time < by_time.times; time++) {
        for (const feint_segment *each = sorted; each->count > time; each++, place++) {
            by_time.entry_at[place] = each->first + (reverse ? each->count - 1 - time : time);
            by_time.place_of[by_time.entry_at[place]] = place;
            by_time.batch_sizes[time]++;
        }
    }
    return by_time;
}

static feint_tensor *gru(const feint_tape *table, feint_tensor *gates, feint_tensor *segments,
                         feint_tensor *weight, feint_tensor *bias, int32_t reverse)
{
    tape *t = tape_of(table);
    const node *check = node_begin(t, "gru", "fsff", INPUTS(gates, segments, weight, bias), 4);
    if (!check || !suits_recurrence(t, check, 3))
        return NULL;
    const int64_t entries = ROWS(gates);
    const time_order by_time = order_by_time(t, segments, reverse);
    gates = table->gather(table, gates, table->integers(table, by_time.entry_at, entries, 1));

    feint_tensor **states = pool_zeroed(&t->memory, by_time.times, sizeof *states);
    feint_tensor *state = table->filled(table, by_time.batch_sizes[0], COLUMNS(weight), 0);
    for (int64_t time = 0, place = 0; time < by_time.times; place += by_time.batch_sizes[time++])
        state = states[time] =
            gru_step(table, table->slice_rows(table, gates, place, by_time.batch_sizes[time]),
                     table->slice_rows(table, state, 0, by_time.batch_sizes[time]), weight, bias);
    return table->gather(table, table->join_rows(table, states, by_time.times),
                         table->integers(table, by_time.place_of, entries, 1));
}

void install_recurrence(feint_tape *table)
{
    table->lstm = lstm;
    table->gru = gru;
    table->gru_step = gru_step;
}
