/* A bidirectional GRU reads the source, and a GRU that attends to its states writes the target. */
#include <feint/generator.h>
#include <math.h>

#include "layers.h"

enum { ATTENTION_ADDITIVE, ATTENTION_DOT, ATTENTION_UNIFORM, ATTENTION_NONE, ATTENTION_SCALED_DOT };

struct seq2seq {
    const feint_host *host;
    int32_t attention;
    int64_t source_embedding;
    int64_t target_embedding;
    int64_t encoder_hidden;
    int64_t decoder_hidden;
    double dropout;
    double teacher_forcing;

    feint_tensor *source_words;
    bidirectional encoder;
    dense bridge; /* from the encoder's last states to the decoder's first */

    dense scorer;       /* additive: on [state; encoder state]. Else the keys, without a bias */
    feint_tensor *v;    /* additive only */
    dense query, value; /* scaled-dot only, without biases */

    feint_tensor *target_words;
    recurrent decoder;
    dense output;
};

static const double deviation = 0.01; /* of the first values of the paper's weights */

/* Its first values keep the size of its input, which the scale of the scores presumes. */
static dense declare_projection(const feint_tape *t, const char *name, int64_t inputs,
                                int64_t outputs)
{
    return (dense){.weight =
                       t->matrix(t, name, outputs, inputs, FEINT_NORMAL, 1 / sqrt((double)inputs))};
}

static void declare_attention(struct seq2seq *model, const feint_tape *t)
{
    int64_t state = model->decoder_hidden;
    int64_t context = 2 * model->encoder_hidden;
    if (model->attention == ATTENTION_ADDITIVE) {
        model->scorer = declare_dense(t, "decoder.attention.attn", state + context, state,
                                      normal_with(deviation));
        model->v = t->vector(t, "decoder.attention.v", state, FEINT_CONSTANT, 0);
    } else if (model->attention == ATTENTION_DOT) {
        model->scorer.weight =
            t->matrix(t, "decoder.attention.key.weight", state, context, FEINT_NORMAL, deviation);
    } else if (model->attention == ATTENTION_SCALED_DOT) {
        model->query = declare_projection(t, "decoder.attention.query.weight", state, context);
        model->scorer = declare_projection(t, "decoder.attention.key.weight", context, context);
        model->value = declare_projection(t, "decoder.attention.value.weight", context, context);
    }
}

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct seq2seq *model = self;
    initial first = normal_with(deviation);
    int64_t state = model->decoder_hidden;
    int64_t context = 2 * model->encoder_hidden;
    int64_t word = model->target_embedding;

    model->source_words = t->table(t, "encoder.embedding.weight", task->vocabulary,
                                   model->source_embedding, FEINT_NORMAL, deviation);
    model->encoder = declare_bidirectional(t, "encoder.rnn", CELL_GRU, model->source_embedding,
                                           model->encoder_hidden, first);
    model->bridge = declare_dense(t, "encoder.fc", context, state, first);
    declare_attention(model, t);
    model->target_words =
        t->table(t, "decoder.embedding.weight", task->outputs, word, FEINT_NORMAL, deviation);
    model->decoder = declare_recurrent(t, "decoder.rnn", CELL_GRU, word + context, state, first);
    model->output = declare_dense(t, "decoder.out", state + context + word, task->outputs, first);
    return FEINT_OK;
}

/* Each sentence's last forward state beside its last backward state. That is attention with a head
 * for each direction, fixed on the piece where it ends; so an empty sentence gives zeros. */
static feint_tensor *last_states(const feint_tape *t, const feint_batch *batch,
                                 feint_tensor *states)
{
    float *ends = t->scratch(t, batch->pieces * 2 * (int64_t)sizeof *ends);
    for (int64_t example = 0; example < batch->examples; example++) {
        int64_t first = batch->offsets[example];
        int64_t last = batch->offsets[example + 1] - 1;
        for (int64_t piece = first; piece <= last; piece++) {
            ends[2 * piece] = (float)(piece == last);
            ends[2 * piece + 1] = (float)(piece == first);
        }
    }
    return t->attend(t, t->floats(t, ends, batch->pieces, 2), states, batch->segments);
}

/* The encoder's side of the scores, which is the same at every step. */
static feint_tensor *project_keys(const struct seq2seq *model, const feint_tape *t,
                                  feint_tensor *states)
{
    dense side = model->scorer;
    if (model->attention == ATTENTION_ADDITIVE)
        side.weight =
            t->slice_columns(t, side.weight, model->decoder_hidden, 2 * model->encoder_hidden);
    return side.weight ? apply(t, side, states) : NULL;
}

static feint_status encode(void *self, const feint_tape *t, const feint_batch *batch,
                           feint_encoding *encoding)
{
    const struct seq2seq *model = self;
    feint_tensor *words =
        t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, model->source_words, batch->ids));
    words = t->dropout(t, words, model->dropout, batch->piece_draws);
    feint_tensor *states = run_bidirectional(t, &model->encoder, words, batch->segments);

    encoding->state = t->map(t, FEINT_TANH, apply(t, model->bridge, last_states(t, batch, states)));
    encoding->keys = project_keys(model, t, states);
    feint_tensor *values = model->value.weight ? apply(t, model->value, states) : states;
    encoding->values = t->tap(t, FEINT_TAP_VALUES, values);
    return FEINT_OK;
}

/* Log-weights that put everything on each row's first entry, <sos>. */
static feint_tensor *attention_on_start(const feint_tape *t, const int64_t *offsets, int64_t rows)
{
    float *log_weights = t->scratch(t, offsets[rows] * (int64_t)sizeof *log_weights);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t entry = offsets[row]; entry < offsets[row + 1]; entry++)
            log_weights[entry] = entry == offsets[row] ? 0 : FEINT_LOG_ZERO;
    return t->floats(t, log_weights, offsets[rows], 1);
}

static feint_tensor *scores(const struct seq2seq *model, const feint_tape *t,
                            const feint_step *step)
{
    feint_tensor *keys = step->encoding->keys;
    if (model->attention == ATTENTION_DOT)
        return t->dot_scores(t, step->state, keys, step->segments, 1, 1);
    if (model->attention == ATTENTION_SCALED_DOT)
        return t->dot_scores(t, apply(t, model->query, step->state), keys, step->segments, 1,
                             1 / sqrt(2 * (double)model->encoder_hidden));
    feint_tensor *weight = t->slice_columns(t, model->scorer.weight, 0, model->decoder_hidden);
    feint_tensor *queries = t->linear(t, step->state, weight, NULL);
    return t->additive_scores(t, queries, keys, step->segments, model->v);
}

static feint_tensor *log_attention(const struct seq2seq *model, const feint_tape *t,
                                   const feint_step *step)
{
    int64_t rows = t->rows(step->state);
    switch (model->attention) {
    case ATTENTION_NONE:
        return attention_on_start(t, step->offsets, rows);
    case ATTENTION_UNIFORM:
        return uniform_attention(t, step->offsets[rows], step->segments);
    default:
        return t->segment_log_softmax(t, scores(model, t, step), step->segments);
    }
}

static feint_status take_step(void *self, const feint_tape *t, feint_step *step)
{
    const struct seq2seq *model = self;
    const recurrent *decoder = &model->decoder;
    feint_tensor *word = t->gather(t, model->target_words, step->previous);
    word = t->dropout(t, word, model->dropout, step->draws);

    step->log_attention = t->tap(t, FEINT_TAP_ATTENTION, log_attention(model, t, step));
    feint_tensor *weights = t->map(t, FEINT_EXP, step->log_attention);
    feint_tensor *context = t->attend(t, weights, step->encoding->values, step->segments);

    feint_tensor *gates = apply(t, decoder->input, side_by_side(t, word, context));
    step->next_state =
        t->gru_step(t, gates, step->state, decoder->hidden.weight, decoder->hidden.bias);
    step->features = side_by_side(t, step->next_state, context, word);
    return FEINT_OK;
}

static feint_tensor *project(void *self, const feint_tape *t, feint_tensor *features)
{
    const struct seq2seq *model = self;
    return apply(t, model->output, features);
}

static double teacher_forcing(void *self)
{
    const struct seq2seq *model = self;
    return model->teacher_forcing;
}

static const feint_generator generator = {
    .size = sizeof generator,
    .build = build,
    .encode = encode,
    .step = take_step,
    .project = project,
    .teacher_forcing = teacher_forcing,
};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_TARGETS,
    .instance_size = sizeof(struct seq2seq),
    .kind = "model",
    .name = "seq2seq",
    .summary = "Translates with a bidirectional GRU encoder and a GRU decoder that attends to it.",
    .options = FEINT_OPTIONS(
        FEINT_CHOICE(struct seq2seq, attention, "additive", "additive|dot|uniform|none|scaled-dot",
                     "How the decoder weighs the source. The papers' results use additive. The "
                     "baselines are uniform, equal weights, and none, all weight on <sos>. "
                     "scaled-dot has learnt queries, keys and values."),
        FEINT_INTEGER(struct seq2seq, source_embedding, "256", 1, WIDEST_LAYER,
                      "The size of a source word's vector."),
        FEINT_INTEGER(struct seq2seq, target_embedding, "256", 1, WIDEST_LAYER,
                      "The size of a target word's vector."),
        FEINT_INTEGER(struct seq2seq, encoder_hidden, "512", 1, WIDEST_LAYER,
                      "The size of the encoder's state in each direction."),
        FEINT_INTEGER(struct seq2seq, decoder_hidden, "512", 1, WIDEST_LAYER,
                      "The size of the decoder's state."),
        FEINT_REAL(struct seq2seq, dropout, "0.5", 0, 0.99,
                   "The dropout rate on source and target word vectors.",
                   .flags = FEINT_OPTION_TRAINING),
        FEINT_REAL(struct seq2seq, teacher_forcing, "0.5", 0, 1,
                   "The chance that a training step is fed the reference's word rather than the "
                   "model's own.",
                   .flags = FEINT_OPTION_TRAINING)),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_GENERATOR, &generator)),
    .defaults = "train.epochs = 30\n"
                "train.batch_size = 128\n"
                "train.shuffle = false\n"
                "train.patience = 2\n"
                "optimizer.clip = 1\n",
};

FEINT_LIBRARY(&plugin);
