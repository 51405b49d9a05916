#include "tape/kept.h"

#include "tape/node.h"

static feint_view view_of(const kept_rows *from)
{
    return dense_view(FEINT_F32, from->memory, from->rows, from->columns);
}

/* Makes room for `rows` rows in all, without losing the present ones. */
static bool make_room(tape *t, kept_rows *in, int64_t rows)
{
    const int64_t bytes = MAX(rows * in->columns, 1) * (int64_t)sizeof(float);
    if (t->status != FEINT_OK || bytes <= in->capacity)
        return t->status == FEINT_OK;
    kept_rows larger = {NULL, 2 * bytes, in->rows, in->columns};
    if (!tape_note(t, device_allocate(t->device, larger.capacity, &larger.memory)))
        return false;
    const feint_view from = view_of(in), to = view_of(&larger);
    if (in->rows > 0)
        run_copy(t, &to, &from, false);
    kept_free(t, in);
    *in = larger;
    return t->status == FEINT_OK;
}

feint_tensor *kept_tensor(tape *t, const kept_rows *from)
{
    return t->status == FEINT_OK ? tensor_over(t, view_of(from)) : NULL;
}

void kept_append(tape *t, kept_rows *to, feint_tensor *x)
{
    const node *step = node_begin(t, "remember", NULL, &x, 1);
    if (!step || !node_requires(t, step, to->rows == 0 || COLUMNS(x) == to->columns,
                                "the same width at every step"))
        return;
    to->columns = COLUMNS(x);
    if (!make_room(t, to, to->rows + ROWS(x)))
        return;
    const feint_view end = view_block(view_of(to), to->rows, ROWS(x), 0, COLUMNS(x));
    run_copy(t, &end, &x->view, false);
    to->rows += ROWS(x);
}

void kept_select(tape *t, kept_rows *from, feint_tensor *ids, kept_rows *spare)
{
    spare->rows = 0;
    spare->columns = from->columns;
    if (!ids || !make_room(t, spare, ROWS(ids)))
        return;
    const kept_rows old = *from;
    *from = *spare;
    from->rows = ROWS(ids);
    *spare = old;
    const feint_view all = view_of(&old), chosen = view_of(from);
    tape_launch(t, t->device->kernels[KERNEL_GATHER],
                &(feint_call){.in = {&all, &ids->view}, .out = {&chosen}});
}

void kept_free(const tape *t, kept_rows *freed)
{
    device_release(t->device, freed->memory);
    *freed = (kept_rows){0};
}
