/* Self-attention, its log-weights, and rotary positions. */
#include "tape/node.h"

static bool requires_heads(tape *t, const node *step, const feint_attention_pattern *pattern)
{
    const feint_tensor *queries = step->in[0], *keys = step->in[1];
    return node_requires(t, step,
                         COLUMNS(keys) == COLUMNS(queries) ||
                             (COLUMNS(queries) > 0 && splits_into(queries, COLUMNS(keys)) &&
                              splits_into(keys, COLUMNS(queries) / pattern->heads)),
                         "keys whose heads each serve as many heads of the queries") &&
           node_requires(t, step, pattern->window >= 0, "a window of 0 or more");
}

static node *with_pattern(node *step, const feint_attention_pattern *pattern)
{
    step->call.integer[1] = pattern->heads;
    step->call.integer[2] = pattern->causal != 0;
    step->call.integer[3] = pattern->window;
    return step;
}

/* Begins an operation whose in0 and in1 are queries and keys, and whose in3 is their segments. */
static node *begin_patterned(tape *t, kernel which, feint_tensor *const *inputs,
                             const feint_attention_pattern *pattern)
{
    node *step = node_begin_kernel(t, which, inputs);
    if (!step)
        return NULL;
    const feint_tensor *queries = inputs[0], *keys = inputs[1];
    const int64_t entries = segment_entries(inputs[3]);
    if (!node_requires(t, step,
                       ROWS(queries) == entries && ROWS(keys) == entries &&
                           splits_into(queries, pattern->heads) &&
                           (!pattern->sight || has_shape(pattern->sight, entries, 2)),
                       "queries, keys and values [entries, D], and heads that divide D") ||
        !requires_heads(t, step, pattern))
        return NULL;
    return with_pattern(step, pattern);
}

static feint_tensor *self_log_weights(const feint_tape *table, feint_tensor *queries,
                                      feint_tensor *keys, feint_tensor *segments,
                                      const feint_attention_pattern *pattern)
{
    tape *t = tape_of(table);
    if (!node_begin(t, "self_log_weights", "s", &segments, 1))
        return NULL;
    const feint_segment *each = (const feint_segment *)segments->view.host;
    const int64_t tokens = segment_entries(segments);
    int64_t *token_starts = pool_zeroed(&t->memory, tokens + 1, sizeof *token_starts);
    int64_t *segment_starts = pool_zeroed(&t->memory, ROWS(segments), sizeof *segment_starts);
    for (int64_t s = 0; s < ROWS(segments); s++) {
        segment_starts[s] = token_starts[each[s].first];
        for (int64_t i = each[s].first; i < each[s].first + each[s].count; i++)
            token_starts[i + 1] = token_starts[i] + each[s].count;
    }
    feint_tensor *starts = table->integers(table, segment_starts, ROWS(segments), 1);
    node *step = begin_patterned(t, KERNEL_SELF_SCORES,
                                 INPUTS(queries, keys, starts, segments, pattern->sight), pattern);
    feint_tensor *scores = step ? node_run(t, step, token_starts[tokens], pattern->heads) : NULL;
    return table->segment_log_softmax(table, scores,
                                      table->segments(table, token_starts, NULL, tokens));
}

static feint_tensor *patterned_attention(const feint_tape *table, feint_tensor *queries,
                                         feint_tensor *keys, feint_tensor *values,
                                         feint_tensor *segments,
                                         const feint_attention_pattern *pattern, double rate,
                                         feint_tensor *draws)
{
    tape *t = tape_of(table);
    const bool drops = t->mode.dropout && rate != 0;
    /* The first revision where it will do, since older back ends have only that. */
    const bool is_plain =
        !pattern->causal && !pattern->window && table->columns(keys) == table->columns(queries);
    node *step = begin_patterned(
        t, is_plain ? KERNEL_SELF_ATTENTION : KERNEL_SELF_ATTENTION_2,
        INPUTS(queries, keys, values, segments, pattern->sight, drops ? draws : NULL), pattern);
    if (!step ||
        !node_requires(t, step, has_shape(values, ROWS(keys), COLUMNS(keys)),
                       "values of the keys' shape") ||
        !node_requires(t, step,
                       !drops || (rate > 0 && rate < 1 && draws && has_shape(draws, ROWS(keys), 1)),
                       "a rate below 1 and a draw for each entry") ||
        !node_output(t, step, ROWS(queries), COLUMNS(queries)))
        return NULL;
    if (t->taps_self_attention)
        table->tap(table, FEINT_TAP_SELF_ATTENTION,
                   self_log_weights(table, queries, keys, segments, pattern));
    step->call.integer[0] = drops ? next_dropout_key(t) : 0;
    step->call.real[0] = drops ? rate : 0;
    return node_run(t, step, ROWS(queries), pattern->heads);
}

static feint_tensor *self_attention(const feint_tape *table, feint_tensor *queries,
                                    feint_tensor *keys, feint_tensor *values,
                                    feint_tensor *segments, int64_t heads, feint_tensor *sight,
                                    double rate, feint_tensor *draws)
{
    const feint_attention_pattern all = {.size = sizeof all, .heads = heads, .sight = sight};
    return patterned_attention(table, queries, keys, values, segments, &all, rate, draws);
}

/* Whether the segments hold the last pieces of texts that lie end to end. */
static bool ends_texts(const feint_tensor *segments, int64_t pieces)
{
    const feint_segment *each = (const feint_segment *)segments->view.host;
    int64_t first = 0;
    for (int64_t s = 0; s < ROWS(segments); s++) {
        if (each[s].key < first || (each[s].count == 0 && each[s].key > first))
            return false;
        first = each[s].key + each[s].count;
    }
    return first == pieces;
}

static feint_tensor *tree_attention(const feint_tape *table, feint_tensor *queries,
                                    feint_tensor *keys, feint_tensor *values,
                                    feint_tensor *segments, feint_tensor *key_rows,
                                    const feint_attention_pattern *pattern, feint_tensor **scores)
{
    tape *t = tape_of(table);
    if (scores)
        *scores = NULL;
    node *step =
        node_begin_kernel(t, KERNEL_TREE_ATTENTION,
                          INPUTS(queries, keys, values, segments, pattern->sight, key_rows));
    if (!step)
        return NULL;
    const int64_t pieces = ROWS(key_rows);
    if (!node_requires(t, step,
                       pattern->causal && !needs_gradient(t, queries) && !needs_gradient(t, keys) &&
                           !needs_gradient(t, values),
                       "a causal pattern, and inputs without gradients") ||
        !node_requires(t, step,
                       ROWS(queries) == segment_entries(segments) && ends_texts(segments, pieces) &&
                           splits_into(queries, pattern->heads),
                       "queries for the last pieces of each text, and heads that divide them") ||
        !node_requires(t, step,
                       has_shape(values, ROWS(keys), COLUMNS(keys)) && COLUMNS(key_rows) == 1 &&
                           all_below(&key_rows->view, ROWS(keys)) &&
                           (!pattern->sight || has_shape(pattern->sight, pieces, 2)),
                       "a row of the keys, the values and any sight for each piece") ||
        !requires_heads(t, step, pattern) ||
        !node_output(t, step, ROWS(queries), COLUMNS(queries)) ||
        (scores && !node_output(t, step, pieces, pattern->heads)))
        return NULL;
    tape_launch(t, step->operation, &with_pattern(step, pattern)->call);
    if (scores)
        *scores = step->out[1];
    return node_record(t, step);
}

static feint_tensor *rotate(const feint_tape *table, feint_tensor *x, feint_tensor *angles)
{
    tape *t = tape_of(table);
    node *step = node_begin_kernel(t, KERNEL_ROTATE, INPUTS(x, angles));
    if (!step || !node_requires(t, step,
                                ROWS(angles) == ROWS(x) && splits_into(angles, 2) &&
                                    splits_into(x, COLUMNS(angles)) && !needs_gradient(t, angles),
                                "x [R, heads W] and constant angles [R, W], with W even"))
        return NULL;
    return node_run(t, step, ROWS(x), COLUMNS(x));
}

static int32_t wants_self_attention(const feint_tape *table)
{
    return tape_of(table)->taps_self_attention;
}

void install_self_attention(feint_tape *table)
{
    table->self_attention = self_attention;
    table->patterned_attention = patterned_attention;
    table->self_log_weights = self_log_weights;
    table->wants_self_attention = wants_self_attention;
    table->tree_attention = tree_attention;
    table->rotate = rotate;
}
