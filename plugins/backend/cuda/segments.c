/* Operations over segments: reductions, attention and the LSTM. */
#include <limits.h>

#include "operations.h"

/* ---- Reductions ---- */

static feint_status over_segments(gpu *self, kernel *function, const feint_call *call)
{
    if (call->out_gradient && !call->in_gradient[0])
        return FEINT_OK;
    const operands all = operands_of(call);
    return launch(self, function, by_segment_column(self, call->in[1], all.in[0].columns), &all);
}

static feint_status sum(void *self, const feint_call *call)
{
    return over_segments(self, segment_sum_kernel, call);
}

static feint_status sum_backward(void *self, const feint_call *call)
{
    return over_segments(self, segment_sum_backward_kernel, call);
}

static feint_status log_softmax(void *self, const feint_call *call)
{
    return over_segments(self, segment_log_softmax_kernel, call);
}

static feint_status log_softmax_backward(void *self, const feint_call *call)
{
    return over_segments(self, segment_log_softmax_backward_kernel, call);
}

static feint_status log_sum_exp(void *self, const feint_call *call)
{
    return over_segments(self, segment_log_sum_exp_kernel, call);
}

static feint_status log_sum_exp_backward(void *self, const feint_call *call)
{
    return over_segments(self, segment_log_sum_exp_backward_kernel, call);
}

/* ---- Attention with one query for each segment ----
 *
 * dot-scores and attend are two of the three ways to contract entries [E, H], queries [S, D] and
 * keys [N, D] down to one of them. The gradients of each are the other two ways. */

/* The operands of to = scale * (x with y). Gradients are added to. */
static operands contraction(const feint_call *call, const feint_view *to, const feint_view *x,
                            const feint_view *y, double scale)
{
    return (operands){.in = {matrix_of(x), matrix_of(y), matrix_of(call->in[2])},
                      .out = {matrix_of(to)},
                      .real = {scale},
                      .add = to != call->out[0]};
}

static feint_status to_entries(gpu *self, const feint_call *call, operands used)
{
    return launch(self, dot_scores_kernel, by_entry(self, call->in[2], used.out[0].columns), &used);
}

static feint_status to_queries(gpu *self, const feint_call *call, operands used)
{
    layout shape = by_element(self, used.out[0]);
    shape.segments = call->in[2];
    return launch(self, attend_kernel, shape, &used);
}

static feint_status to_keys(gpu *self, const feint_call *call, operands used)
{
    if (!used.out[0].data)
        return FEINT_OK;
    return launch(self, spread_kernel, by_entry(self, call->in[2], used.in[0].columns), &used);
}

static feint_status dot_scores(void *self, const feint_call *call)
{
    return to_entries(self, call,
                      contraction(call, call->out[0], call->in[0], call->in[1], call->real[0]));
}

static feint_status dot_scores_backward(void *self, const feint_call *call)
{
    const feint_view *queries = call->in[0], *keys = call->in[1], *gradient = call->out_gradient;
    const double scale = call->real[0];
    FEINT_TRY(
        to_queries(self, call, contraction(call, call->in_gradient[0], gradient, keys, scale)));
    return to_keys(self, call, contraction(call, call->in_gradient[1], gradient, queries, scale));
}

static feint_status attend(void *self, const feint_call *call)
{
    return to_queries(self, call, contraction(call, call->out[0], call->in[0], call->in[1], 1));
}

static feint_status attend_backward(void *self, const feint_call *call)
{
    const feint_view *weights = call->in[0], *values = call->in[1], *gradient = call->out_gradient;
    FEINT_TRY(to_entries(self, call, contraction(call, call->in_gradient[0], gradient, values, 1)));
    return to_keys(self, call, contraction(call, call->in_gradient[1], weights, gradient, 1));
}

static feint_status additive_scores(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    return launch(self, additive_scores_kernel, by_entry(self, call->in[2], 1), &all);
}

static feint_status additive_scores_backward(void *instance, const feint_call *call)
{
    gpu *self = instance;
    operands all = operands_of(call);
    const int64_t segments = all.in[2].rows, columns = all.in[0].columns;
    if (call->in_gradient[3])
        FEINT_TRY(scratch_matrix(self, &self->workspaces[0], segments, columns, &all.scratch[0]));
    FEINT_TRY(launch_backward(self, additive_scores_backward_kernel,
                              by_segment_column(self, call->in[2], columns), &all, 0, 3));
    return store_sums(self, all.in_gradient[3], all.scratch[0], ABSENT, true);
}

/* ---- Self-attention ---- */

static feint_status by_tile(const gpu *self, const feint_call *call, layout *shape)
{
    enum { MOST_TILES = 65535 };
    const int64_t heads = call->integer[1], pairs = call->in[3]->rows * heads;
    const int64_t token_tiles = groups_of(TILE_TOKENS, longest_segment(call->in[3]));
    const int64_t column_tiles = groups_of(TILE_COLUMNS, call->in[0]->columns / heads);
    if (pairs > INT_MAX || token_tiles > MOST_TILES || column_tiles > MOST_TILES)
        return feint_fail(self->host, FEINT_FAILED, "self-attention is too large for one launch");
    *shape = (layout){.grid = {(unsigned)pairs, (unsigned)token_tiles, (unsigned)column_tiles},
                      .block = {WARP, TILE_WARPS, 1}};
    return FEINT_OK;
}

static feint_status over_tiles(gpu *self, kernel *function, const feint_call *call)
{
    const operands all = operands_of(call);
    layout shape;
    FEINT_TRY(by_tile(self, call, &shape));
    return launch(self, function, shape, &all);
}

static feint_status self_attention(void *self, const feint_call *call)
{
    return over_tiles(self, self_attention_kernel, call);
}

static feint_status tree_attention(void *self, const feint_call *call)
{
    return over_tiles(self, tree_attention_kernel, call);
}

/* x with a row for each head of each of its rows. */
static matrix split_heads(matrix x, int64_t heads)
{
    const int64_t width = x.columns / heads;
    return (matrix){.data = x.data, .rows = x.rows * heads, .columns = width, .stride = width};
}

static feint_status self_attention_backward(void *instance, const feint_call *call)
{
    gpu *self = instance;
    operands all = operands_of(call);
    const int64_t heads = call->integer[1];
    layout shape;
    FEINT_TRY(by_tile(self, call, &shape));
    FEINT_TRY(scratch_matrix(self, &self->workspaces[0], all.out[0].rows, heads, &all.scratch[0]));
    FEINT_TRY(store_sums(self, split_heads(all.scratch[0], heads), split_heads(all.out[0], heads),
                         split_heads(all.out_gradient, heads), false));
    FEINT_TRY(launch_backward(self, self_attention_queries_kernel, shape, &all, 0, 0));
    return launch_backward(self, self_attention_keys_kernel, shape, &all, 1, 2);
}

static feint_status self_scores(void *self, const feint_call *call)
{
    return over_tiles(self, self_scores_kernel, call);
}

static feint_status self_scores_backward(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    layout shape;
    FEINT_TRY(by_tile(self, call, &shape));
    FEINT_TRY(launch_backward(self, self_scores_queries_kernel, shape, &all, 0, 0));
    return launch_backward(self, self_scores_keys_kernel, shape, &all, 1, 1);
}

/* ---- LSTM ---- */

static feint_status lstm(void *instance, const feint_call *call)
{
    gpu *self = instance;
    operands all = operands_of(call);
    const matrix weight = all.in[2];

    /* Transposed, so that the threads of neighbouring gates read neighbouring weights. */
    FEINT_TRY(
        scratch_matrix(self, &self->workspaces[0], weight.columns, weight.rows, &all.scratch[0]));
    FEINT_TRY(launch(self, transpose_kernel, by_element(self, all.scratch[0]),
                     &(operands){.in = {weight}, .out = {all.scratch[0]}}));
    return launch(self, lstm_kernel, by_segment(self, call->in[1], weight.rows), &all);
}

static feint_status lstm_backward(void *instance, const feint_call *call)
{
    gpu *self = instance;
    operands all = operands_of(call);
    const int64_t entries = all.out[0].rows, units = all.out[0].columns;
    FEINT_TRY(scratch_matrix(self, &self->workspaces[0], entries, 4 * units, &all.scratch[0]));
    FEINT_TRY(scratch_matrix(self, &self->workspaces[1], entries, units, &all.scratch[1]));
    FEINT_TRY(scratch_matrix(self, &self->workspaces[2], all.in[1].rows, units, &all.scratch[2]));
    FEINT_TRY(launch(self, lstm_backward_kernel, by_segment(self, call->in[1], units), &all));
    FEINT_TRY(add_outer_products(self, all.in_gradient[2], all.scratch[0], all.scratch[1]));
    return store_sums(self, all.in_gradient[3], all.scratch[0], ABSENT, true);
}

const feint_operation segment_operations[] = {
    OPERATION(FEINT_OP_SEGMENT_SUM, sum, sum_backward),
    OPERATION(FEINT_OP_SEGMENT_LOG_SOFTMAX, log_softmax, log_softmax_backward),
    OPERATION(FEINT_OP_SEGMENT_LOG_SUM_EXP, log_sum_exp, log_sum_exp_backward),
    OPERATION(FEINT_OP_DOT_SCORES, dot_scores, dot_scores_backward),
    OPERATION(FEINT_OP_ATTEND, attend, attend_backward),
    OPERATION(FEINT_OP_ADDITIVE_SCORES, additive_scores, additive_scores_backward),
    OPERATION(FEINT_OP_SELF_ATTENTION, self_attention, self_attention_backward),
    OPERATION(FEINT_OP_SELF_ATTENTION_2, self_attention, self_attention_backward),
    OPERATION(FEINT_OP_SELF_SCORES, self_scores, self_scores_backward),
    OPERATION(FEINT_OP_TREE_ATTENTION, tree_attention, NULL),
    OPERATION(FEINT_OP_LSTM, lstm, lstm_backward),
    {0},
};
