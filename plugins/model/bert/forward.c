/* The forward pass over packed sentences, each of which starts with [CLS]. */
#include <math.h>

#include "bert.h"

/* A further tap: the input of every layer, [pieces, D], then the last one's [CLS] rows. */
#define TAP_STATES "states"

/* The sets between which a restricted model passes nothing, as bits of `sight`. */
enum { UNMARKED = 1, MARKED = 2, CLS = 4 };

static int64_t *scratch_integers(const feint_tape *t, int64_t count)
{
    return t->scratch(t, count * (int64_t)sizeof(int64_t));
}

static feint_tensor *positions_of(const feint_tape *t, const feint_batch *batch)
{
    int64_t *positions = scratch_integers(t, batch->pieces);
    for (int64_t example = 0; example < batch->examples; example++)
        for (int64_t piece = batch->offsets[example]; piece < batch->offsets[example + 1]; piece++)
            positions[piece] = piece - batch->offsets[example];
    return t->integers(t, positions, batch->pieces, 1);
}

static feint_tensor *segment_ids_of(const bert *model, const feint_tape *t,
                                    const feint_batch *batch)
{
    int64_t *ids = scratch_integers(t, batch->pieces);
    for (int64_t piece = 0; piece < batch->pieces; piece++)
        ids[piece] = model->mark_segments && batch->marks[piece];
    return t->integers(t, ids, batch->pieces, 1);
}

/* A piece sees only its own set. [CLS] sees all, and is seen by itself alone. */
static feint_tensor *restricted_sight(const feint_tape *t, const feint_batch *batch)
{
    int64_t *sight = scratch_integers(t, 2 * batch->pieces);
    for (int64_t example = 0; example < batch->examples; example++) {
        int64_t first = batch->offsets[example];
        for (int64_t piece = first; piece < batch->offsets[example + 1]; piece++) {
            int64_t set = batch->marks[piece] ? MARKED : UNMARKED;
            sight[2 * piece] = piece == first ? UNMARKED | MARKED | CLS : set;
            sight[2 * piece + 1] = piece == first ? CLS : set;
        }
    }
    return t->integers(t, sight, batch->pieces, 2);
}

static feint_tensor *normalise_sum(const bert *model, const feint_tape *t, norm layer,
                                   feint_tensor *x, feint_tensor *residual)
{
    return t->layer_norm(t, x, residual, layer.gain, layer.bias, model->shape.epsilon);
}

static feint_tensor *embed(const bert *model, const feint_tape *t, const feint_batch *batch)
{
    feint_tensor *x = t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, model->words, batch->ids));
    if (model->segments)
        x = t->add(t, x, t->gather(t, model->segments, segment_ids_of(model, t, batch)));
    feint_tensor *positions = t->gather(t, model->positions, positions_of(t, batch));
    x = normalise_sum(model, t, model->embedding_norm, x, positions);
    return t->tap(t, TAP_STATES, t->dropout(t, x, model->hidden_dropout, batch->piece_draws));
}

/* All of a layer that follows its attention, which turned the rows x into `mixed`. */
static feint_tensor *finish_layer(const bert *model, const feint_tape *t,
                                  const encoder_layer *layer, feint_tensor *x, feint_tensor *mixed,
                                  feint_tensor *draws)
{
    mixed = apply(t, layer->mixed, mixed);
    if (model->family->drops_mixed)
        mixed = t->dropout(t, mixed, model->hidden_dropout, draws);
    x = normalise_sum(model, t, layer->mixed_norm, mixed, x);

    feint_tensor *wide = t->map(t, model->shape.activation, apply(t, layer->widen, x));
    feint_tensor *change =
        t->dropout(t, apply(t, layer->narrow, wide), model->hidden_dropout, draws);
    return t->tap(t, TAP_STATES, normalise_sum(model, t, layer->output_norm, change, x));
}

static feint_tensor *whole_layer(const bert *model, const feint_tape *t, const feint_batch *batch,
                                 const encoder_layer *layer, feint_tensor *x, feint_tensor *sight)
{
    feint_tensor *queries = apply(t, layer->query, x);
    feint_tensor *keys = apply(t, layer->key, x);
    feint_tensor *values = apply(t, layer->value, x);
    feint_tensor *mixed =
        t->self_attention(t, queries, keys, values, batch->segments, model->shape.heads, sight,
                          model->attention_dropout, batch->piece_draws);
    return finish_layer(model, t, layer, x, mixed, batch->piece_draws);
}

/* Only [CLS] reaches the head, so the other pieces need no more than their keys and values. */
static feint_tensor *last_layer(const bert *model, const feint_tape *t, const feint_batch *batch,
                                feint_tensor *x, feint_tensor **log_attention)
{
    const shape *size = &model->shape;
    const encoder_layer *layer = &model->layers[size->layers - 1];
    feint_tensor *cls = t->gather(t, x, t->integers(t, batch->offsets, batch->examples, 1));
    feint_tensor *queries = apply(t, layer->query, cls);
    feint_tensor *keys = apply(t, layer->key, x);
    feint_tensor *values = t->tap(t, FEINT_TAP_VALUES, apply(t, layer->value, x));

    double scale = sqrt((double)size->heads / (double)size->hidden);
    feint_tensor *scores = t->dot_scores(t, queries, keys, batch->segments, size->heads, scale);
    *log_attention =
        t->tap(t, FEINT_TAP_ATTENTION, t->segment_log_softmax(t, scores, batch->segments));
    feint_tensor *weights = t->dropout(t, t->map(t, FEINT_EXP, *log_attention),
                                       model->attention_dropout, batch->piece_draws);
    feint_tensor *mixed = t->attend(t, weights, values, batch->segments);
    return finish_layer(model, t, layer, cls, mixed, batch->example_draws);
}

feint_status bert_classify(void *self, const feint_tape *t, const feint_batch *batch,
                           feint_classification *result)
{
    const bert *model = self;
    feint_tensor *sight = model->restricted ? restricted_sight(t, batch) : NULL;
    feint_tensor *x = embed(model, t, batch);
    for (int64_t layer = 0; layer < model->shape.layers - 1; layer++)
        x = whole_layer(model, t, batch, &model->layers[layer], x, sight);
    x = last_layer(model, t, batch, x, &result->log_attention);

    x = t->map(t, model->family->pooler_activation, apply(t, model->pooler, x));
    x = t->dropout(t, x, model->head_dropout, batch->example_draws);
    result->logits = apply(t, model->head, x);
    return FEINT_OK;
}
