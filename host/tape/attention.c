/* Operations on segments. */
#include <string.h>

#include "tape/node.h"

/* Begins an operation on x [E, C] and the segments that tile it. */
static node *begin_on_entries(tape *t, kernel which, feint_tensor *x, feint_tensor *segments,
                              feint_tensor *mask)
{
    node *step = node_begin_kernel(t, which, INPUTS(x, segments, mask));
    if (!step || !node_requires(t, step,
                                ROWS(x) == segment_entries(segments) &&
                                    (!mask || has_shape(mask, ROWS(x), 1)),
                                "a row for each entry of the segments"))
        return NULL;
    return step;
}

static feint_tensor *segment_sum(const feint_tape *table, feint_tensor *x, feint_tensor *segments)
{
    node *step = begin_on_entries(tape_of(table), KERNEL_SEGMENT_SUM, x, segments, NULL);
    return step ? node_run(tape_of(table), step, ROWS(segments), COLUMNS(x)) : NULL;
}

static feint_tensor *segment_log_softmax(const feint_tape *table, feint_tensor *x,
                                         feint_tensor *segments)
{
    node *step = begin_on_entries(tape_of(table), KERNEL_SEGMENT_LOG_SOFTMAX, x, segments, NULL);
    return step ? node_run(tape_of(table), step, ROWS(x), COLUMNS(x)) : NULL;
}

static feint_tensor *segment_log_sum_exp(const feint_tape *table, feint_tensor *x,
                                         feint_tensor *segments, feint_tensor *mask)
{
    node *step = begin_on_entries(tape_of(table), KERNEL_SEGMENT_LOG_SUM_EXP, x, segments, mask);
    return step ? node_run(tape_of(table), step, ROWS(segments), COLUMNS(x)) : NULL;
}

/* The end of the run of segments from `first` whose keys rise, so that no two reach the same. */
static int64_t end_of_run(const feint_tensor *segments, int64_t first)
{
    const feint_segment *each = (const feint_segment *)segments->view.host;
    int64_t end = first + 1;
    while (end < ROWS(segments) && each[end].key >= each[end - 1].key + each[end - 1].count)
        end++;
    return end;
}

/* A call for each such run, on its own rows of in0 and of the result. */
static void backward_by_runs(tape *t, node *step)
{
    feint_call call = step->call;
    for (int64_t i = 0; i < step->inputs; i++)
        call.in_gradient[i] = gradient_to_add_to(t, step->in[i]);
    const feint_view *wholes[] = {call.in[0], call.in_gradient[0], call.out[0],
                                  &step->out[0]->gradient};
    feint_view parts[COUNT_OF(wholes)], own_segments;
    call.in[0] = &parts[0];
    call.in_gradient[0] = wholes[1] ? &parts[1] : NULL;
    call.out[0] = &parts[2];
    call.out_gradient = &parts[3];
    call.in[2] = &own_segments;

    const feint_tensor *segments = step->in[2];
    const size_t bytes = (size_t)view_bytes(&segments->view);
    feint_segment *each = memcpy(pool_take(&t->memory, bytes), segments->view.host, bytes);
    const bool takes_entries = step->operation == t->device->kernels[KERNEL_ATTEND];
    for (int64_t first = 0, end; first < ROWS(segments) && t->status == FEINT_OK; first = end) {
        end = end_of_run(segments, first);
        const int64_t first_entry = each[first].first,
                      entries = each[end - 1].first + each[end - 1].count - first_entry;
        for (int64_t i = first; i < end; i++)
            each[i].first -= first_entry;
        own_segments = dense_view(FEINT_I64, each + first, end - first, COLUMNS(segments));
        own_segments.host = own_segments.data;
        for (int i = 0; i < COUNT_OF(wholes); i++) {
            const bool of_entries = takes_entries == (i < 2);
            if (wholes[i])
                parts[i] = view_block(*wholes[i], of_entries ? first_entry : first,
                                      of_entries ? entries : end - first, 0, wholes[i]->columns);
        }
        t->status = device_backward(t->device, step->operation, &call);
    }
}

/* Back ends add to the gradients of different segments' keys at once, so a call of `backward` must
 * not share in1, the keys. A processor takes many small calls. On a GPU they would cost more than
 * giving each segment of in2 a copy of its keys. */
static feint_tensor *run_on_keys(tape *t, node *step, int64_t rows, int64_t columns)
{
    const feint_tape *table = &t->table;
    const feint_tensor *segments = step->in[2];
    if (!needs_gradient(t, step->in[1]) || end_of_run(segments, 0) >= ROWS(segments))
        return node_run(t, step, rows, columns);
    if (t->device->host_memory) {
        step->backward = backward_by_runs;
        return node_run(t, step, rows, columns);
    }

    const feint_segment *each = (const feint_segment *)segments->view.host;
    const int64_t entries = segment_entries(segments), count = ROWS(segments);
    int64_t *keys = pool_zeroed(&t->memory, entries + count + 1, sizeof *keys);
    int64_t *offsets = keys + entries;
    for (int64_t i = 0; i < count; i++) {
        offsets[i + 1] = each[i].first + each[i].count;
        for (int64_t k = 0; k < each[i].count; k++)
            keys[each[i].first + k] = each[i].key + k;
    }
    step->in[1] = table->gather(table, step->in[1], table->integers(table, keys, entries, 1));
    step->in[2] = table->segments(table, offsets, NULL, count);
    if (t->status != FEINT_OK)
        return NULL;
    step->call.in[1] = &step->in[1]->view;
    step->call.in[2] = &step->in[2]->view;
    return node_run(t, step, rows, columns);
}

/* Begins an operation on a query for each segment and the keys that they reach. */
static node *begin_scores(tape *t, kernel which, feint_tensor *queries, feint_tensor *keys,
                          feint_tensor *segments, feint_tensor *v)
{
    node *step = node_begin_kernel(t, which, INPUTS(queries, keys, segments, v));
    if (!step || !node_requires(t, step,
                                has_shape(queries, ROWS(segments), COLUMNS(keys)) &&
                                    segment_keys(segments) <= ROWS(keys),
                                "a query for each segment, as wide as the keys that it reaches"))
        return NULL;
    return step;
}

static feint_tensor *dot_scores(const feint_tape *table, feint_tensor *queries, feint_tensor *keys,
                                feint_tensor *segments, int64_t heads, double scale)
{
    tape *t = tape_of(table);
    node *step = begin_scores(t, KERNEL_DOT_SCORES, queries, keys, segments, NULL);
    if (!step || !node_requires(t, step, splits_into(keys, heads), "heads that divide the columns"))
        return NULL;
    step->call.real[0] = scale;
    return run_on_keys(t, step, segment_entries(segments), heads);
}

static feint_tensor *additive_scores(const feint_tape *table, feint_tensor *queries,
                                     feint_tensor *keys, feint_tensor *segments, feint_tensor *v)
{
    tape *t = tape_of(table);
    node *step = begin_scores(t, KERNEL_ADDITIVE_SCORES, queries, keys, segments, v);
    if (!step || !node_requires(t, step, has_shape(v, 1, COLUMNS(keys)), "v as wide as the keys"))
        return NULL;
    return run_on_keys(t, step, segment_entries(segments), 1);
}

static feint_tensor *attend(const feint_tape *table, feint_tensor *weights, feint_tensor *values,
                            feint_tensor *segments)
{
    tape *t = tape_of(table);
    node *step = node_begin_kernel(t, KERNEL_ATTEND, INPUTS(weights, values, segments));
    if (!step || !node_requires(t, step,
                                ROWS(weights) == segment_entries(segments) &&
                                    splits_into(values, COLUMNS(weights)) &&
                                    segment_keys(segments) <= ROWS(values),
                                "weights [entries, heads], and heads that divide the values"))
        return NULL;
    return run_on_keys(t, step, ROWS(segments), COLUMNS(values));
}

void install_attention(feint_tape *table)
{
    table->segment_sum = segment_sum;
    table->segment_log_softmax = segment_log_softmax;
    table->segment_log_sum_exp = segment_log_sum_exp;
    table->dot_scores = dot_scores;
    table->additive_scores = additive_scores;
    table->attend = attend;
}
