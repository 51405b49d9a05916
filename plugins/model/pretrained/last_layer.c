/* The last layer, which computes only what the head reads, and shows the attention behind it. */
#include <math.h>
#include <stdlib.h>

#include "pretrained/pass.h"

/* Keys or values with a copy of their own for each head of the queries. */
static feint_tensor *ungrouped(const pass *p, feint_tensor *x)
{
    const shape *size = &p->model->shape;
    const feint_tape *t = p->t;
    if (size->key_heads == size->heads)
        return x;
    feint_tensor **heads = t->scratch(t, size->heads * (int64_t)sizeof(feint_tensor *));
    for (int64_t head = 0; head < size->heads; head++)
        heads[head] = t->slice_columns(
            t, x, head * size->key_heads / size->heads * size->head_width, size->head_width);
    return t->join_columns(t, heads, size->heads);
}

/* [pieces, 1]: the log of 1 within the deciding piece's window, and of 0 outside it. */
static feint_tensor *window_mask(const pass *p)
{
    const feint_batch *batch = p->batch;
    float *mask = p->t->scratch(p->t, batch->pieces * (int64_t)sizeof *mask);
    for (int64_t example = 0; example < batch->examples; example++)
        for (int64_t piece = batch->offsets[example]; piece < batch->offsets[example + 1]; piece++)
            mask[piece] =
                llabs(piece - p->deciding[example]) < p->model->shape.window ? 0 : FEINT_LOG_ZERO;
    return p->t->floats(p->t, mask, batch->pieces, 1);
}

/* What the layer would show if every piece's query were computed. */
static void tap_self_attention(const pass *p, const block *layer, feint_tensor *input,
                               feint_tensor *keys)
{
    const feint_tape *t = p->t;
    const feint_attention_pattern pattern = pattern_of(p, layer);
    feint_tensor *queries =
        project_and_rotate(p, layer->query, input, p->angles[layer->has_window]);
    t->tap(t, FEINT_TAP_SELF_ATTENTION,
           t->self_log_weights(t, queries, keys, p->batch->segments, &pattern));
}

static void tap_pooling(const pass *p)
{
    const feint_batch *batch = p->batch;
    float *shares = p->t->scratch(p->t, batch->pieces * (int64_t)sizeof *shares);
    for (int64_t example = 0; example < batch->examples; example++) {
        const int64_t first = batch->offsets[example], end = batch->offsets[example + 1];
        for (int64_t piece = first; piece < end; piece++)
            shares[piece] = p->model->pools_mean ? 1 / (float)(end - first)
                                                 : (float)(piece == p->deciding[example]);
    }
    p->t->tap(p->t, FEINT_TAP_POOLING, p->t->floats(p->t, shares, batch->pieces, 1));
}

/* A tree's values under any weights, [pieces, heads]. Only one text's are spread out at a time. */
static feint_tensor *mix_by_text(const pass *p, feint_tensor *weights, feint_tensor *values)
{
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    feint_tensor **mixed = t->scratch(t, batch->examples * (int64_t)sizeof(feint_tensor *));
    values = ungrouped(p, values);
    for (int64_t i = 0; i < batch->examples; i++) {
        const int64_t first = batch->offsets[i], length = batch->offsets[i + 1] - first;
        const int64_t made = t->tensors_made(t);
        feint_tensor *own =
            t->gather(t, values, t->slice_rows(t, p->tree->piece_rows, first, length));
        mixed[i] = t->attend(t, t->slice_rows(t, weights, first, length), own,
                             t->segments(t, (const int64_t[]){0, length}, NULL, 1));
        t->release(t, made, mixed[i]);
    }
    return t->join_rows(t, mixed, batch->examples);
}

/* Here and below, the queries are the deciding pieces', [examples, D]. */
static feint_tensor *attend_in_tree(const pass *p, const block *layer, attention_inputs in,
                                    feint_tensor **log_attention)
{
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    const feint_attention_pattern pattern = pattern_of(p, layer);
    int64_t *offsets = scratch_integers(t, batch->examples + 1);
    for (int64_t i = 0; i <= batch->examples; i++)
        offsets[i] = i;
    feint_tensor *scores, *one_each = t->segments(t, offsets, p->deciding, batch->examples);
    feint_tensor *mixed = t->tree_attention(t, in.queries, in.keys, in.values, one_each,
                                            p->tree->piece_rows, &pattern, &scores);
    feint_tensor *own = t->segment_log_softmax(t, scores, batch->segments);
    *log_attention = t->tap(t, FEINT_TAP_ATTENTION, own);
    if (*log_attention == own)
        return mixed;
    return mix_by_text(p, t->map(t, FEINT_EXP, *log_attention), in.values);
}

/* In separate steps, so that the host can replace the values and the weights. */
static feint_tensor *attend_with_taps(const pass *p, const block *layer, attention_inputs in,
                                      feint_tensor **log_attention)
{
    const shape *size = &p->model->shape;
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    const double scale = sqrt(1 / (double)size->head_width);
    feint_tensor *values = t->tap(t, FEINT_TAP_VALUES, ungrouped(p, in.values));
    feint_tensor *scores =
        t->dot_scores(t, in.queries, ungrouped(p, in.keys), batch->segments, size->heads, scale);
    if (layer->has_window)
        scores = t->add(t, scores, window_mask(p));
    *log_attention =
        t->tap(t, FEINT_TAP_ATTENTION, t->segment_log_softmax(t, scores, batch->segments));
    feint_tensor *weights = t->dropout(t, t->map(t, FEINT_EXP, *log_attention),
                                       p->model->attention_dropout, batch->piece_draws);
    return t->attend(t, weights, values, batch->segments);
}

static feint_tensor *deciding_rows(const pass *p)
{
    int64_t *rows = scratch_integers(p->t, p->batch->examples);
    for (int64_t i = 0; i < p->batch->examples; i++)
        rows[i] = p->tree ? p->row_offsets[i + 1] - 1 : p->deciding[i];
    return p->t->integers(p->t, rows, p->batch->examples, 1);
}

/* Only the deciding piece reaches the head, so the others need no more than keys and values. */
static feint_tensor *deciding_layer(const pass *p, const block *layer, feint_tensor *x,
                                    feint_tensor **log_attention)
{
    const feint_tape *t = p->t;
    feint_tensor *rows = deciding_rows(p), *input = before(p, layer->attention_norm, x),
                 *angles = p->angles[layer->has_window];
    x = t->gather(t, x, rows);
    attention_inputs in;
    in.queries = project_and_rotate(p, layer->query, before(p, layer->attention_norm, x),
                                    angles ? t->gather(t, angles, rows) : NULL);
    set_keys_and_values(p, layer, input, &in);
    if (t->wants_self_attention(t))
        tap_self_attention(p, layer, input, in.keys);
    feint_tensor *mixed =
        (p->tree ? attend_in_tree : attend_with_taps)(p, layer, in, log_attention);
    x = finish_layer(p, layer, x, mixed, p->batch->example_draws);
    return normalise(p->model, t, p->model->final_norm, x, NULL);
}

/* Every piece reaches the head, so no one row of attention decides, and none is tapped. */
static feint_tensor *averaged_layer(const pass *p, const block *layer, feint_tensor *x,
                                    feint_tensor **log_attention)
{
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    const attention_inputs in = attention_inputs_of(p, layer, x);
    const int64_t made = t->tensors_made(t);
    *log_attention = mean_attention(p, layer, in);
    t->release(t, made, *log_attention);
    x = finish_all_rows(p, layer, x, attend_with_all(p, layer, in));
    x = normalise(p->model, t, p->model->final_norm, x, NULL);
    feint_tensor *equally =
        t->map(t, FEINT_EXP, uniform_attention(t, batch->pieces, batch->segments));
    return t->attend(t, equally, x, batch->segments);
}

feint_tensor *last_layer(const pass *p, const block *layer, feint_tensor *x,
                         feint_tensor **log_attention)
{
    if (p->t->wants_self_attention(p->t))
        tap_pooling(p);
    return (p->model->pools_mean ? averaged_layer : deciding_layer)(p, layer, x, log_attention);
}
