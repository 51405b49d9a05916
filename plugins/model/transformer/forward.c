/* The forward pass over packed texts. One piece of each text decides: the first, [CLS], or in a
 * causal model the last. */
#include <math.h>
#include <stdlib.h>

#include "transformer/transformer.h"

/* A further tap: the input of every layer, [pieces, D], then the last one's deciding rows. */
#define TAP_STATES "states"

/* The sets between which a restricted model passes nothing, as bits of `sight`. */
enum { UNMARKED = 1, MARKED = 2, DECIDING = 4 };

/* What the layers of one pass share. */
typedef struct pass {
    const transformer *model;
    const feint_tape *t;
    const feint_batch *batch;
    const int64_t *deciding; /* [examples]: rows of the pieces */
    feint_tensor *sight;     /* NULL unless it is restricted */
    feint_tensor *angles[2]; /* for layers without a window, and with one; NULL unless rotary */
} pass;

static int64_t *scratch_integers(const feint_tape *t, int64_t count)
{
    return t->scratch(t, count * (int64_t)sizeof(int64_t));
}

static const int64_t *deciding_pieces(const pass *p)
{
    const feint_batch *batch = p->batch;
    int64_t *rows = scratch_integers(p->t, batch->examples);
    for (int64_t i = 0; i < batch->examples; i++)
        rows[i] = p->model->is->is_causal ? batch->offsets[i + 1] - 1 : batch->offsets[i];
    return rows;
}

static feint_tensor *positions_of(const pass *p)
{
    const feint_batch *batch = p->batch;
    int64_t *positions = scratch_integers(p->t, batch->pieces);
    for (int64_t example = 0; example < batch->examples; example++)
        for (int64_t piece = batch->offsets[example]; piece < batch->offsets[example + 1]; piece++)
            positions[piece] = p->model->shape.first_position + piece - batch->offsets[example];
    return p->t->integers(p->t, positions, batch->pieces, 1);
}

static feint_tensor *segment_ids_of(const pass *p)
{
    const feint_batch *batch = p->batch;
    int64_t *ids = scratch_integers(p->t, batch->pieces);
    for (int64_t piece = 0; piece < batch->pieces; piece++) {
        const int64_t own = p->model->shape.segments > 1 ? batch->segment_ids[piece] : 0;
        ids[piece] = p->model->mark_segments ? batch->marks[piece] != 0 : own;
    }
    return p->t->integers(p->t, ids, batch->pieces, 1);
}

/* A piece sees only its own set. The deciding one sees all, and is seen by itself alone. */
static feint_tensor *restricted_sight(const pass *p)
{
    const feint_batch *batch = p->batch;
    int64_t *sight = scratch_integers(p->t, 2 * batch->pieces);
    for (int64_t example = 0; example < batch->examples; example++) {
        for (int64_t piece = batch->offsets[example]; piece < batch->offsets[example + 1];
             piece++) {
            const bool decides = piece == p->deciding[example];
            const int64_t set = batch->marks[piece] ? MARKED : UNMARKED;
            sight[2 * piece] = decides ? UNMARKED | MARKED | DECIDING : set;
            sight[2 * piece + 1] = decides ? DECIDING : set;
        }
    }
    return p->t->integers(p->t, sight, batch->pieces, 2);
}

/* ---- The parts of a layer ---- */

static feint_tensor *project_then(const pass *p, projection part, feint_tensor *x,
                                  feint_epilogue then)
{
    const feint_tape *t = p->t;
    feint_tensor *weight = part.whole.weight, *bias = part.whole.bias;
    if (bias)
        bias = t->slice_columns(t, bias, part.first, part.outputs);
    then.size = sizeof then;
    then.as_matmul = p->model->is->stores_transposed;
    weight =
        (then.as_matmul ? t->slice_columns : t->slice_rows)(t, weight, part.first, part.outputs);
    return t->dense(t, x, weight, bias, &then);
}

static feint_tensor *project(const pass *p, projection part, feint_tensor *x)
{
    return project_then(p, part, x, (feint_epilogue){0});
}

/* Of x + residual, which may be NULL. Where there is no norm, it is only the sum. */
static feint_tensor *normalise(const transformer *model, const feint_tape *t, norm layer,
                               feint_tensor *x, feint_tensor *residual)
{
    if (layer.gain && !model->is->uses_rms_norm) {
        feint_tensor *bias = layer.bias ? layer.bias : t->filled(t, 1, model->shape.hidden, 0);
        return t->layer_norm(t, x, residual, layer.gain, bias, model->shape.epsilon);
    }
    x = residual ? t->add(t, x, residual) : x;
    return layer.gain ? t->rms_norm(t, x, layer.gain, model->shape.epsilon) : x;
}

/* A sublayer's norm comes either before it or after it. */
static feint_tensor *before(const pass *p, norm layer, feint_tensor *x)
{
    return p->model->is->norms_first ? normalise(p->model, p->t, layer, x, NULL) : x;
}

/* Ends a sublayer with its last projection, of x. A norm that follows adds the residual itself. */
static feint_tensor *after(const pass *p, norm layer, projection last, feint_tensor *x,
                           feint_epilogue then)
{
    if (p->model->is->norms_first)
        return project_then(p, last, x, then);
    feint_tensor *residual = then.residual;
    then.residual = NULL;
    return normalise(p->model, p->t, layer, project_then(p, last, x, then), residual);
}

static feint_tensor *rotated(const feint_tape *t, feint_tensor *x, feint_tensor *angles)
{
    return angles ? t->rotate(t, x, angles) : x;
}

static feint_tensor *embed(const pass *p)
{
    const transformer *model = p->model;
    const feint_tape *t = p->t;
    feint_tensor *x = t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, model->words, p->batch->ids));
    if (model->segments)
        x = t->add(t, x, t->gather(t, model->segments, segment_ids_of(p)));
    feint_tensor *positions =
        model->positions ? t->gather(t, model->positions, positions_of(p)) : NULL;
    x = normalise(model, t, model->embedding_norm, x, positions);
    return t->tap(t, TAP_STATES, t->dropout(t, x, model->hidden_dropout, p->batch->piece_draws));
}

/* All of a layer that follows its attention, which turned the rows x into `mixed`. */
static feint_tensor *finish_layer(const pass *p, const block *layer, feint_tensor *x,
                                  feint_tensor *mixed, feint_tensor *draws)
{
    const transformer *model = p->model;
    feint_epilogue ending = {.dropout = model->is->drops_mixed ? model->hidden_dropout : 0,
                             .draws = draws,
                             .residual = x};
    x = after(p, layer->attention_norm, layer->mixed, mixed, ending);

    feint_tensor *input = before(p, layer->feed_norm, x);
    const feint_epilogue activated = {.activation = model->shape.activation,
                                      .gate = layer->gate.outputs ? project(p, layer->widen, input)
                                                                  : NULL};
    feint_tensor *wide =
        project_then(p, layer->gate.outputs ? layer->gate : layer->widen, input, activated);
    ending.dropout = model->hidden_dropout;
    ending.residual = x;
    return p->t->tap(p->t, TAP_STATES, after(p, layer->feed_norm, layer->narrow, wide, ending));
}

static feint_attention_pattern pattern_of(const pass *p, const block *layer)
{
    const transformer *model = p->model;
    return (feint_attention_pattern){.size = sizeof(feint_attention_pattern),
                                     .causal = model->is->is_causal,
                                     .heads = model->shape.heads,
                                     .window = layer->has_window ? model->shape.window : 0,
                                     .sight = p->sight};
}

/* `log_weights` may be NULL; else it gets those of every piece on every other. */
static feint_tensor *whole_layer(const pass *p, const block *layer, feint_tensor *x,
                                 feint_tensor **log_weights)
{
    const transformer *model = p->model;
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    const feint_attention_pattern pattern = pattern_of(p, layer);
    feint_tensor *input = before(p, layer->attention_norm, x),
                 *angles = p->angles[layer->has_window];
    feint_tensor *queries = rotated(t, project(p, layer->query, input), angles);
    feint_tensor *keys = rotated(t, project(p, layer->key, input), angles);
    feint_tensor *values = project(p, layer->value, input);
    if (log_weights)
        *log_weights = t->self_log_weights(t, queries, keys, batch->segments, &pattern);
    feint_tensor *mixed =
        t->patterned_attention(t, queries, keys, values, batch->segments, &pattern,
                               model->attention_dropout, batch->piece_draws);
    return finish_layer(p, layer, x, mixed, batch->piece_draws);
}

/* ---- The last layer ---- */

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
        rotated(t, project(p, layer->query, input), p->angles[layer->has_window]);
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

/* Only the deciding piece reaches the head, so the others need no more than keys and values. */
static feint_tensor *deciding_layer(const pass *p, const block *layer, feint_tensor *x,
                                    feint_tensor **log_attention)
{
    const shape *size = &p->model->shape;
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    feint_tensor *rows = t->integers(t, p->deciding, batch->examples, 1);
    feint_tensor *input = before(p, layer->attention_norm, x),
                 *angles = p->angles[layer->has_window];
    x = t->gather(t, x, rows);
    feint_tensor *queries =
        rotated(t, project(p, layer->query, before(p, layer->attention_norm, x)),
                angles ? t->gather(t, angles, rows) : NULL);
    feint_tensor *keys = ungrouped(p, rotated(t, project(p, layer->key, input), angles));
    feint_tensor *values =
        t->tap(t, FEINT_TAP_VALUES, ungrouped(p, project(p, layer->value, input)));
    if (t->wants_self_attention(t))
        tap_self_attention(p, layer, input, keys);

    const double scale = sqrt(1 / (double)size->head_width);
    feint_tensor *scores = t->dot_scores(t, queries, keys, batch->segments, size->heads, scale);
    if (layer->has_window)
        scores = t->add(t, scores, window_mask(p));
    *log_attention =
        t->tap(t, FEINT_TAP_ATTENTION, t->segment_log_softmax(t, scores, batch->segments));
    feint_tensor *weights = t->dropout(t, t->map(t, FEINT_EXP, *log_attention),
                                       p->model->attention_dropout, batch->piece_draws);
    feint_tensor *mixed = t->attend(t, weights, values, batch->segments);
    x = finish_layer(p, layer, x, mixed, batch->example_draws);
    return normalise(p->model, t, p->model->final_norm, x, NULL);
}

/* [pieces, heads]: the log of each piece's mean weight in the attention of all of its text's. */
static feint_tensor *mean_attention(const pass *p, feint_tensor *log_weights)
{
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    const int64_t pairs = t->rows(log_weights);
    int64_t *by_key = scratch_integers(t, pairs), *starts = scratch_integers(t, batch->pieces + 1);
    starts[0] = 0;
    for (int64_t example = 0, piece = 0; example < batch->examples && log_weights; example++) {
        const int64_t length = batch->offsets[example + 1] - piece, first = starts[piece];
        for (int64_t key = 0; key < length; key++, piece++) {
            starts[piece + 1] = starts[piece] + length;
            for (int64_t query = 0; query < length; query++)
                by_key[starts[piece] + query] = first + query * length + key;
        }
    }
    feint_tensor *sums = t->segment_log_sum_exp(
        t, t->gather(t, log_weights, t->integers(t, by_key, pairs, 1)),
        t->segments(t, starts, NULL, log_weights ? batch->pieces : 0), t->filled(t, pairs, 1, 1));
    return t->segment_log_softmax(t, sums, batch->segments);
}

/* Every piece reaches the head, so no one row of attention decides, and none is tapped. */
static feint_tensor *averaged_layer(const pass *p, const block *layer, feint_tensor *x,
                                    feint_tensor **log_attention)
{
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    feint_tensor *log_weights;
    x = normalise(p->model, t, p->model->final_norm, whole_layer(p, layer, x, &log_weights), NULL);
    *log_attention = mean_attention(p, log_weights);
    feint_tensor *equally =
        t->map(t, FEINT_EXP, uniform_attention(t, batch->pieces, batch->segments));
    return t->attend(t, equally, x, batch->segments);
}

feint_tensor *transformer_pool(const transformer *model, const feint_tape *t,
                               const feint_batch *batch, feint_tensor **log_attention)
{
    pass p = {.model = model, .t = t, .batch = batch};
    p.deciding = deciding_pieces(&p);
    p.sight = model->restricted ? restricted_sight(&p) : NULL;
    for (int of_windows = 0; of_windows <= (model->shape.window > 0) && !model->positions;
         of_windows++)
        p.angles[of_windows] = rotary_angles(model, t, batch, of_windows);

    const block *last = &model->blocks[model->shape.layers - 1];
    feint_tensor *x = embed(&p);
    for (const block *layer = model->blocks; layer < last; layer++)
        x = whole_layer(&p, layer, x, NULL);
    if (t->wants_self_attention(t))
        tap_pooling(&p);
    return (model->pools_mean ? averaged_layer : deciding_layer)(&p, last, x, log_attention);
}

feint_status transformer_classify(void *self, const feint_tape *t, const feint_batch *batch,
                                  feint_classification *result)
{
    const transformer *model = self;
    feint_tensor *x = transformer_pool(model, t, batch, &result->log_attention);
    if (model->pooler.weight)
        x = t->map(t, model->shape.pooler_activation, apply(t, model->pooler, x));
    x = normalise(model, t, model->pooler_norm, x, NULL);
    x = apply(t, model->classifier, t->dropout(t, x, model->head_dropout, batch->example_draws));
    result->logits =
        model->head == HEAD_LOGIT ? side_by_side(t, t->filled(t, batch->examples, 1, 0), x) : x;
    return FEINT_OK;
}
