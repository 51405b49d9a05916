/* The forward pass over packed texts. One piece of each text decides: the first, [CLS], or in a
 * causal model the last. A row stands for one piece, or in a prefix tree for all that share it. */
#include "pretrained/pass.h"

/* A further tap: the input of every layer, [pieces, D], then the last one's deciding rows. */
#define TAP_STATES "states"

/* The sets between which a restricted model passes nothing, as bits of `sight`. */
enum { UNMARKED = 1, MARKED = 2, DECIDING = 4 };

static const int64_t *deciding_pieces(const pass *p)
{
    const feint_batch *batch = p->batch;
    int64_t *rows = scratch_integers(p->t, batch->examples);
    for (int64_t i = 0; i < batch->examples; i++)
        rows[i] = p->model->is->is_causal ? batch->offsets[i + 1] - 1 : batch->offsets[i];
    return rows;
}

/* An example's own rows are its last pieces. */
static const int64_t *places_of_rows(const pass *p)
{
    const int64_t *pieces = p->batch->offsets;
    int64_t *places = scratch_integers(p->t, p->rows);
    for (int64_t i = 0; i < p->batch->examples; i++)
        for (int64_t row = p->row_offsets[i]; row < p->row_offsets[i + 1]; row++)
            places[row] = pieces[i + 1] - pieces[i] - (p->row_offsets[i + 1] - row);
    return places;
}

static feint_tensor *positions_of(const pass *p)
{
    int64_t *positions = scratch_integers(p->t, p->rows);
    for (int64_t row = 0; row < p->rows; row++)
        positions[row] = p->model->shape.first_position + p->places[row];
    return p->t->integers(p->t, positions, p->rows, 1);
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

feint_tensor *project(const pass *p, projection part, feint_tensor *x)
{
    return project_then(p, part, x, (feint_epilogue){0});
}

feint_tensor *project_and_rotate(const pass *p, projection part, feint_tensor *x,
                                 feint_tensor *angles)
{
    const feint_tape *t = p->t;
    const int64_t made = t->tensors_made(t);
    x = project(p, part, x);
    x = angles ? t->rotate(t, x, angles) : x;
    t->release(t, made, x);
    return x;
}

feint_tensor *normalise(const transformer *model, const feint_tape *t, norm layer, feint_tensor *x,
                        feint_tensor *residual)
{
    if (layer.gain && !model->is->uses_rms_norm) {
        feint_tensor *bias = layer.bias ? layer.bias : t->filled(t, 1, model->shape.hidden, 0);
        return t->layer_norm(t, x, residual, layer.gain, bias, model->shape.epsilon);
    }
    x = residual ? t->add(t, x, residual) : x;
    return layer.gain ? t->rms_norm(t, x, layer.gain, model->shape.epsilon) : x;
}

feint_tensor *before(const pass *p, norm layer, feint_tensor *x)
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

static feint_tensor *embed(const pass *p)
{
    const transformer *model = p->model;
    const feint_tape *t = p->t;
    feint_tensor *ids = p->tree ? p->tree->ids : p->batch->ids;
    feint_tensor *x = t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, model->words, ids));
    if (model->segments)
        x = t->add(t, x, t->gather(t, model->segments, segment_ids_of(p)));
    feint_tensor *positions =
        model->positions ? t->gather(t, model->positions, positions_of(p)) : NULL;
    x = normalise(model, t, model->embedding_norm, x, positions);
    return t->tap(t, TAP_STATES, t->dropout(t, x, model->hidden_dropout, p->batch->piece_draws));
}

feint_tensor *finish_layer(const pass *p, const block *layer, feint_tensor *x, feint_tensor *mixed,
                           feint_tensor *draws)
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

feint_attention_pattern pattern_of(const pass *p, const block *layer)
{
    const transformer *model = p->model;
    return (feint_attention_pattern){.size = sizeof(feint_attention_pattern),
                                     .causal = model->is->is_causal,
                                     .heads = model->shape.heads,
                                     .window = layer->has_window ? model->shape.window : 0,
                                     .sight = p->sight};
}

void set_keys_and_values(const pass *p, const block *layer, feint_tensor *input,
                         attention_inputs *in)
{
    in->keys = project_and_rotate(p, layer->key, input, p->angles[layer->has_window]);
    in->values = project(p, layer->value, input);
    if (p->tree) {
        in->keys = p->tree->with_kept_rows(p->tree, in->keys);
        in->values = p->tree->with_kept_rows(p->tree, in->values);
    }
}

attention_inputs attention_inputs_of(const pass *p, const block *layer, feint_tensor *x)
{
    feint_tensor *input = before(p, layer->attention_norm, x);
    attention_inputs in;
    in.queries = project_and_rotate(p, layer->query, input, p->angles[layer->has_window]);
    set_keys_and_values(p, layer, input, &in);
    return in;
}

feint_tensor *attend_with_all(const pass *p, const block *layer, attention_inputs in)
{
    const feint_tape *t = p->t;
    const feint_attention_pattern pattern = pattern_of(p, layer);
    if (p->tree)
        return t->tree_attention(t, in.queries, in.keys, in.values, p->tree->segments,
                                 p->tree->piece_rows, &pattern, NULL);
    return t->patterned_attention(t, in.queries, in.keys, in.values, p->batch->segments, &pattern,
                                  p->model->attention_dropout, p->batch->piece_draws);
}

/* Where the host allows it, the rows go through the wide part of the layer in equal blocks. */
feint_tensor *finish_all_rows(const pass *p, const block *layer, feint_tensor *x,
                              feint_tensor *mixed)
{
    const feint_tape *t = p->t;
    const int64_t most = p->batch->block_rows, count = most ? (p->rows - 1) / most + 1 : 1;
    if (count <= 1)
        return finish_layer(p, layer, x, mixed, p->batch->piece_draws);
    feint_tensor **parts = t->scratch(t, count * (int64_t)sizeof(feint_tensor *));
    for (int64_t i = 0; i < count; i++) {
        const int64_t first = p->rows * i / count, rows = p->rows * (i + 1) / count - first;
        const int64_t made = t->tensors_made(t);
        parts[i] = finish_layer(p, layer, t->slice_rows(t, x, first, rows),
                                t->slice_rows(t, mixed, first, rows), NULL);
        t->release(t, made, parts[i]);
    }
    return t->join_rows(t, parts, count);
}

static feint_tensor *whole_layer(const pass *p, const block *layer, feint_tensor *x)
{
    const int64_t made = p->t->tensors_made(p->t);
    feint_tensor *mixed = attend_with_all(p, layer, attention_inputs_of(p, layer, x));
    p->t->release(p->t, made, mixed);
    return finish_all_rows(p, layer, x, mixed);
}

feint_tensor *transformer_pool(const transformer *model, const feint_tape *t,
                               const feint_batch *batch, feint_tensor **log_attention)
{
    const feint_prefix_tree *tree = batch->tree;
    pass p = {.model = model,
              .t = t,
              .batch = batch,
              .tree = tree,
              .rows = tree ? tree->rows : batch->pieces,
              .row_offsets = tree ? tree->offsets : batch->offsets};
    p.places = places_of_rows(&p);
    p.deciding = deciding_pieces(&p);
    p.sight = model->restricted ? restricted_sight(&p) : NULL;
    for (int of_windows = 0; of_windows <= (model->shape.window > 0) && !model->positions;
         of_windows++)
        p.angles[of_windows] = rotary_angles(model, t, p.places, p.rows, of_windows);

    const block *last = &model->blocks[model->shape.layers - 1];
    const int64_t made = t->tensors_made(t);
    feint_tensor *x = embed(&p);
    t->release(t, made, x);
    for (const block *layer = model->blocks; layer < last; layer++) {
        x = whole_layer(&p, layer, x);
        t->release(t, made, x);
    }
    return last_layer(&p, last, x, log_attention);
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
