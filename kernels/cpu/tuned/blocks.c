/* The building blocks other than the product. */
#include "cpu/tuned/tuned.h"

static bool is_flat(const feint_view *view)
{
    return view->stride == view->columns;
}

static void fill_flat_share(const feint_call *call, const share *own)
{
    const span s = span_of(own, elements_of(call->out[0]));
    fill_row(at(call->out[0], 0, s.first), s.count, (float)call->real[0]);
}

static void fill_share(const feint_call *call, const share *own)
{
    for (int64_t r = own->first; r < own->end; r++)
        fill_row(row_of(call->out[0], r), call->out[0]->columns, (float)call->real[0]);
}

static feint_status fill(void *self, const feint_call *call)
{
    const work flat = flat_work(fill_flat_share, call->out[0], 1);
    return is_flat(call->out[0]) ? share_work(self, call, &flat)
                                 : share_rows(self, call, fill_share, call->out[0], 1);
}

INLINE void copy_part(const feint_call *call, int64_t row, span s)
{
    float *to = at(call->out[0], row, s.first);
    const float *from = at(call->in[0], row, s.first);
    if (call->integer[0])
        add_row(to, from, s.count);
    else
        copy_row(to, from, s.count);
}

static void copy_flat_share(const feint_call *call, const share *own)
{
    copy_part(call, 0, span_of(own, elements_of(call->out[0])));
}

static void copy_share(const feint_call *call, const share *own)
{
    for (int64_t r = own->first; r < own->end; r++)
        copy_part(call, r, (span){0, call->out[0]->columns});
}

static feint_status copy(void *self, const feint_call *call)
{
    const work flat = flat_work(copy_flat_share, call->out[0], 1);
    return is_flat(call->in[0]) && is_flat(call->out[0])
               ? share_work(self, call, &flat)
               : share_rows(self, call, copy_share, call->out[0], 1);
}

static void add_rows_share(const feint_call *call, const share *own)
{
    for (int64_t r = own->first; r < own->end; r++)
        add_row(own->sums, row_of(call->in[0], r), call->in[0]->columns);
}

static feint_status add_rows(void *self, const feint_call *call)
{
    const feint_view *in = call->in[0];
    const work job = {
        .kernel = add_rows_share, .items = in->rows, .cost = elements_of(in), .sums = in->columns};
    FEINT_TRY(share_work(self, call, &job));
    add_row(call->out[0]->data, work_sums(self), in->columns);
    return FEINT_OK;
}

static float rank_of(float value)
{
    return isnan(value) ? -INFINITY : value;
}

/* Sorts `column` into chosen[0 .. place], whose last entry is free to be overwritten. */
static void insert(int64_t *chosen, int64_t place, const float *row, int64_t column)
{
    for (; place > 0 && rank_of(row[chosen[place - 1]]) < row[column]; place--)
        chosen[place] = chosen[place - 1];
    chosen[place] = column;
}

/* Few values beat the kth best so far, so most vectors are dismissed by one comparison. */
static void choose_top(int64_t *chosen, int64_t k, const float *row, int64_t width)
{
    for (int64_t c = 0; c < k; c++)
        insert(chosen, c, row, c);
    float bar = rank_of(row[chosen[k - 1]]);
    FOR_EACH_VECTOR (offset, n, width - k) {
        const int64_t first = k + offset;
        if (n >= LANES && !any_exceeds(load(row + first, LANES), bar))
            continue;
        for (int64_t c = first; c < first + least_of(n, LANES); c++)
            if (row[c] > bar) {
                insert(chosen, k - 1, row, c);
                bar = rank_of(row[chosen[k - 1]]);
            }
    }
}

static void top_share(const feint_call *call, const share *own)
{
    const feint_view *in = call->in[0], *out = call->out[0], *scores = call->out[1];
    for (int64_t r = own->first; r < own->end && out->columns > 0; r++) {
        const float *row = row_of(in, r);
        int64_t *chosen = (int64_t *)out->data + r * out->stride;
        choose_top(chosen, out->columns, row, in->columns);
        if (!scores)
            continue;
        const log_total total = log_total_of_row(row, in->columns);
        for (int64_t k = 0; k < out->columns; k++)
            *at(scores, r, k) = row[chosen[k]] - total.greatest - total.rest;
    }
}

static feint_status top(void *self, const feint_call *call)
{
    return share_rows(self, call, top_share, call->in[0], 2);
}

const feint_operation TUNED(blocks)[] = {
    OPERATION(FEINT_OP_FILL, fill, NULL),
    OPERATION(FEINT_OP_COPY, copy, NULL),
    OPERATION(FEINT_OP_ADD_ROWS, add_rows, NULL),
    OPERATION(FEINT_OP_TOP, top, NULL),
    {0},
};
