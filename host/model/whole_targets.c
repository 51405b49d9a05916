#include "model/whole_targets.h"

#include <string.h>

#include "model/unroll.h"

/* The batch's rows go by position, and then by example. A history goes by example first. */
typedef struct whole_step {
    feint_step table; /* first, so that `remember` finds the rest */
    tape *tape;
    batch *input;
    feint_tensor *by_example; /* integers [rows, 1]: the batch's rows in that order */
    tap_hook outer_hook;
} whole_step;

static feint_tensor *remember(const feint_step *table, feint_tensor *x)
{
    const whole_step *step = (const whole_step *)table;
    const feint_tape *t = &step->tape->table;
    return remember_accepts(step->tape, table, x) ? t->gather(t, x, step->by_example) : NULL;
}

static feint_tensor *visit_by_position(void *context, tape *on, const char *name, feint_tensor *x)
{
    const whole_step *step = context;
    const feint_tape *t = &on->table;
    const tap_hook hook = step->outer_hook;
    const batch_steps *steps = &step->input->steps;
    if (!name || strcmp(name, FEINT_TAP_ATTENTION) != 0 || t->rows(x) != steps->entry_marks.count)
        return hook.visit(hook.context, on, name, x);

    const int64_t count = steps->batch_sizes.count;
    feint_tensor **parts = pool_zeroed(&on->memory, count, sizeof *parts);
    bool is_changed = false;
    for (int64_t at = 0; at < count; at++) {
        const int64_t first = steps->row_offsets.items[steps->first_row.items[at]],
                      end = steps->row_offsets.items[steps->first_row.items[at + 1]];
        feint_tensor *own = t->slice_rows(t, x, first, end - first);
        step->input->current_decision = at;
        parts[at] = hook.visit(hook.context, on, name, own);
        is_changed |= parts[at] != own;
    }
    step->input->current_decision = -1;
    return is_changed ? t->join_rows(t, parts, count) : x;
}

static void lay_out(whole_step *step)
{
    const feint_tape *t = &step->tape->table;
    const batch *input = step->input;
    const batch_steps *steps = &input->steps;
    const int64_t rows = input->expected.count;
    int64_t *positions = pool_zeroed(&step->tape->memory, 5 * rows + 1, sizeof *positions);
    int64_t *by_example = positions + rows, *source_keys = by_example + rows,
            *history_keys = source_keys + rows, *history_offsets = history_keys + rows;
    for (int64_t example = 0, word = 0; example < input->examples.count; example++) {
        for (int64_t at = 0;
             at < steps->batch_sizes.count && example < steps->batch_sizes.items[at]; at++) {
            const int64_t row = steps->first_row.items[at] + example;
            positions[row] = at;
            source_keys[row] = input->offsets.items[example];
            history_keys[row] = word - at;
            by_example[word++] = row;
        }
    }
    for (int64_t row = 0; row < rows; row++)
        history_offsets[row + 1] = history_offsets[row] + positions[row] + 1;

    step->by_example = t->integers(t, by_example, rows, 1);
    step->table.offsets = steps->row_offsets.items;
    step->table.segments = t->segments(t, steps->row_offsets.items, source_keys, rows);
    step->table.positions = positions;
    step->table.history = t->segments(t, history_offsets, history_keys, rows);
    step->table.remember = remember;
}

feint_status step_whole_targets(model *m, batch *input, feint_step *step)
{
    whole_step whole = {*step, m->tape, input, NULL, m->tape->taps};
    lay_out(&whole);
    if (whole.outer_hook.visit)
        m->tape->taps = (tap_hook){visit_by_position, &whole};
    const feint_status status = generator_step(m, &whole.table);
    m->tape->taps = whole.outer_hook;
    *step = whole.table;
    return status;
}
