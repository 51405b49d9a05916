#include <inttypes.h>

#include "tape/node.h"

static int64_t rows_of(const feint_tensor *x)
{
    return x ? ROWS(x) : 0;
}

static int64_t columns_of(const feint_tensor *x)
{
    return x ? COLUMNS(x) : 0;
}

/* A slice shares its whole's memory, and its gradient's. */
static feint_tensor *slice(tape *t, feint_tensor *x, bool of_rows, int64_t first, int64_t count)
{
    if (!x || !t->parameters.fixed)
        return tape_fail(t, "a slice needs a tensor, and cannot be taken in `build`");
    const int64_t extent = of_rows ? ROWS(x) : COLUMNS(x);
    if (first < 0 || count < 0 || count > extent - first)
        return tape_fail(t, "cannot slice %" PRId64 " %s from %" PRId64 " of %" PRId64, count,
                         of_rows ? "rows" : "columns", first, extent);
    if (count == extent)
        return x;
    if (!of_rows && x->view.type != FEINT_F32)
        return tape_fail(t, "cannot slice columns of integers");

    feint_tensor *part = tensor_over(t, of_rows ? view_block(x->view, first, count, 0, COLUMNS(x))
                                                : view_block(x->view, 0, ROWS(x), first, count));
    part->whole = whole_of(x);
    part->offset = x->offset + (of_rows ? first * x->view.stride : first);
    part->is_segments = x->is_segments && first == 0;
    return part;
}

static feint_tensor *slice_rows(const feint_tape *table, feint_tensor *x, int64_t first,
                                int64_t count)
{
    return slice(tape_of(table), x, true, first, count);
}

static feint_tensor *slice_columns(const feint_tape *table, feint_tensor *x, int64_t first,
                                   int64_t count)
{
    return slice(tape_of(table), x, false, first, count);
}

/* Where a part lies in the joined tensor; `*at` moves past it. */
static feint_view place_of(const node *step, const feint_view *joined, const feint_tensor *part,
                           int64_t *at)
{
    const bool of_rows = step->call.integer[0];
    const int64_t first = *at;
    *at += of_rows ? ROWS(part) : COLUMNS(part);
    return view_block(*joined, of_rows ? first : 0, ROWS(part), of_rows ? 0 : first, COLUMNS(part));
}

static void join_backward(tape *t, node *step)
{
    for (int64_t i = 0, at = 0; i < step->inputs; i++) {
        const feint_view place = place_of(step, &step->out[0]->gradient, step->in[i], &at);
        bool add;
        const feint_view *gradient = gradient_to_write(t, step->in[i], &add);
        if (gradient)
            run_copy(t, gradient, &place, add);
    }
}

static feint_tensor *join(tape *t, feint_tensor *const *parts, int64_t count, bool of_rows)
{
    node *step = node_begin(t, "join", NULL, parts, MAX(count, 0));
    if (!step || !node_requires(t, step, count > 0, "at least one part"))
        return NULL;
    int64_t rows = 0, columns = 0;
    for (int64_t i = 0; i < count; i++) {
        const bool fits =
            of_rows ? COLUMNS(parts[i]) == COLUMNS(parts[0]) : ROWS(parts[i]) == ROWS(parts[0]);
        if (!node_requires(t, step, fits, of_rows ? "equal columns" : "equal rows"))
            return NULL;
        rows = ROWS(parts[i]) + (of_rows ? rows : 0);
        columns = COLUMNS(parts[i]) + (of_rows ? 0 : columns);
    }
    if (!node_output(t, step, rows, columns))
        return NULL;
    step->call.integer[0] = of_rows;
    step->backward = join_backward;
    for (int64_t i = 0, at = 0; i < count; i++) {
        const feint_view place = place_of(step, &step->out[0]->view, parts[i], &at);
        run_copy(t, &place, &parts[i]->view, false);
    }
    return node_record(t, step);
}

feint_tensor *tensor_dense(tape *t, feint_tensor *x)
{
    return !x || x->view.stride == COLUMNS(x) ? x : join(t, &x, 1, true);
}

static feint_tensor *join_rows(const feint_tape *table, feint_tensor *const *parts, int64_t count)
{
    return count == 1 ? parts[0] : join(tape_of(table), parts, count, true);
}

static feint_tensor *join_columns(const feint_tape *table, feint_tensor *const *parts,
                                  int64_t count)
{
    return count == 1 ? parts[0] : join(tape_of(table), parts, count, false);
}

static void gather_by_row_backward(tape *t, node *step)
{
    feint_view places = step->in[1]->view;
    step->call.in_gradient[0] = table_gradient(t, step->in[0]->parameter, &places);
    step->call.in[1] = &places;
    backward_by_kernel(t, step);
    step->call.in[1] = NULL;
}

static feint_tensor *gather(const feint_tape *table, feint_tensor *x, feint_tensor *ids)
{
    tape *t = tape_of(table);
    node *step = node_begin_kernel(t, KERNEL_GATHER, INPUTS(x, ids));
    if (!step || !node_requires(t, step, COLUMNS(ids) == 1 && all_below(&ids->view, ROWS(x)),
                                "one column of ids, each naming a row"))
        return NULL;
    if (x->parameter && x->parameter->shape == FEINT_TABLE) {
        if (t->tables.before_reading)
            tape_note(t, t->tables.before_reading(t->tables.context, x->parameter, ids->view.host,
                                                  ROWS(ids)));
        if (t->parameters.gradients_by_row)
            step->backward = gather_by_row_backward;
    }
    return node_run(t, step, ROWS(ids), COLUMNS(x));
}

void install_shapes(feint_tape *table)
{
    table->rows = rows_of;
    table->columns = columns_of;
    table->slice_rows = slice_rows;
    table->slice_columns = slice_columns;
    table->join_rows = join_rows;
    table->join_columns = join_columns;
    table->gather = gather;
}
