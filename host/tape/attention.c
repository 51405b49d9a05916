/* Operations on segments. */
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

static bool splits_into(const feint_tensor *x, int64_t heads)
{
    return heads >= 1 && COLUMNS(x) % heads == 0;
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
    return node_run(t, step, segment_entries(segments), heads);
}

static feint_tensor *additive_scores(const feint_tape *table, feint_tensor *queries,
                                     feint_tensor *keys, feint_tensor *segments, feint_tensor *v)
{
    tape *t = tape_of(table);
    node *step = begin_scores(t, KERNEL_ADDITIVE_SCORES, queries, keys, segments, v);
    if (!step || !node_requires(t, step, has_shape(v, 1, COLUMNS(keys)), "v as wide as the keys"))
        return NULL;
    return node_run(t, step, segment_entries(segments), 1);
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
    return node_run(t, step, ROWS(segments), COLUMNS(values));
}

static feint_tensor *self_attention(const feint_tape *table, feint_tensor *queries,
                                    feint_tensor *keys, feint_tensor *values,
                                    feint_tensor *segments, int64_t heads, feint_tensor *sight,
                                    double rate, feint_tensor *draws)
{
    tape *t = tape_of(table);
    const bool drops = t->mode.dropout && rate != 0;
    node *step =
        node_begin_kernel(t, KERNEL_SELF_ATTENTION,
                          INPUTS(queries, keys, values, segments, sight, drops ? draws : NULL));
    if (!step)
        return NULL;
    const int64_t entries = segment_entries(segments), width = COLUMNS(queries);
    if (!node_requires(t, step,
                       ROWS(queries) == entries && has_shape(keys, entries, width) &&
                           has_shape(values, entries, width) && splits_into(queries, heads) &&
                           (!sight || has_shape(sight, entries, 2)),
                       "queries, keys and values [entries, D], and heads that divide D") ||
        !node_requires(t, step,
                       !drops || (rate > 0 && rate < 1 && draws && has_shape(draws, entries, 1)),
                       "a rate below 1 and a draw for each entry") ||
        !node_output(t, step, entries, width))
        return NULL;
    step->call.integer[0] = drops ? next_dropout_key(t) : 0;
    step->call.integer[1] = heads;
    step->call.real[0] = drops ? rate : 0;
    return node_run(t, step, entries, heads);
}

void install_attention(feint_tape *table)
{
    table->segment_sum = segment_sum;
    table->segment_log_softmax = segment_log_softmax;
    table->segment_log_sum_exp = segment_log_sum_exp;
    table->dot_scores = dot_scores;
    table->additive_scores = additive_scores;
    table->attend = attend;
    table->self_attention = self_attention;
}
