/* A Transformer translator (Vaswani et al. 2017), with each norm before its sublayer and with tied
 * embeddings. The same `take_step` trains on whole targets and decodes with a cache. */
#include <feint/generator.h>
#include <math.h>
#include <stdio.h>

#include "layers.h"

enum { MOST_LAYERS = 48 };

typedef struct norm {
    feint_tensor *gain, *bias;
} norm;

typedef struct attention {
    norm before;
    dense query, key, value, output;
} attention;

typedef struct feed_forward {
    norm before;
    dense widen, narrow;
} feed_forward;

typedef struct layer {
    attention self;
    attention cross; /* on the source; the encoder has none */
    feed_forward feed;
} layer;

typedef struct transformer {
    const feint_host *host;
    int64_t width, heads, feed_forward, encoder_layers, decoder_layers;
    double dropout;

    feint_tensor *source_words, *target_words; /* the latter is also the output layer */
    layer encoder[MOST_LAYERS], decoder[MOST_LAYERS];
    norm encoder_norm, decoder_norm;
} transformer;

/* ---- Parameters ---- */

/* PREFIX.NAME, in memory that lasts for the enclosing block. */
#define NAMED(prefix, name) joined((char[LONGEST_NAME]){0}, prefix, name)

static const char *joined(char *into, const char *prefix, const char *name)
{
    (void)snprintf(into, LONGEST_NAME, "%s.%s", prefix, name);
    return into;
}

static norm declare_norm(const transformer *model, const feint_tape *t, const char *name)
{
    norm made = {.gain = t->vector(t, NAMED(name, "weight"), model->width, FEINT_CONSTANT, 1)};
    made.bias = t->vector(t, NAMED(name, "bias"), model->width, FEINT_CONSTANT, 0);
    return made;
}

static attention declare_attention(const transformer *model, const feint_tape *t, const char *name)
{
    const int64_t width = model->width;
    const initial first = uniform_for(width);
    attention made = {.before = declare_norm(model, t, NAMED(name, "norm"))};
    made.query = declare_dense(t, NAMED(name, "query"), width, width, first);
    made.key.weight = /* a bias would cancel in the softmax */
        t->matrix(t, NAMED(name, "key.weight"), width, width, FEINT_UNIFORM, first.weight_scale);
    made.value = declare_dense(t, NAMED(name, "value"), width, width, first);
    made.output = declare_dense(t, NAMED(name, "output"), width, width, first);
    return made;
}

static layer declare_layer(const transformer *model, const feint_tape *t, int is_decoder,
                           int number)
{
    const int64_t width = model->width, wide = model->feed_forward;
    char name[32];
    (void)snprintf(name, sizeof name, "%s.layers.%d", is_decoder ? "decoder" : "encoder", number);
    layer made = {.self = declare_attention(model, t, NAMED(name, "self"))};
    if (is_decoder)
        made.cross = declare_attention(model, t, NAMED(name, "cross"));
    made.feed.before = declare_norm(model, t, NAMED(name, "feed.norm"));
    made.feed.widen = declare_dense(t, NAMED(name, "feed.widen"), width, wide, uniform_for(width));
    made.feed.narrow = declare_dense(t, NAMED(name, "feed.narrow"), wide, width, uniform_for(wide));
    return made;
}

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    transformer *model = self;
    const double deviation = 1 / sqrt((double)model->width);
    model->target_words = t->matrix(t, "decoder.embedding.weight", task->outputs, model->width,
                                    FEINT_NORMAL, deviation);
    model->source_words = task->joint_vocabulary
                              ? model->target_words
                              : t->table(t, "encoder.embedding.weight", task->vocabulary,
                                         model->width, FEINT_NORMAL, deviation);
    for (int i = 0; i < model->encoder_layers; i++)
        model->encoder[i] = declare_layer(model, t, 0, i);
    model->encoder_norm = declare_norm(model, t, "encoder.norm");
    for (int i = 0; i < model->decoder_layers; i++)
        model->decoder[i] = declare_layer(model, t, 1, i);
    model->decoder_norm = declare_norm(model, t, "decoder.norm");
    return FEINT_OK;
}

/* ---- What encoder and decoder share. Each x is [rows, width] ---- */

typedef struct pass {
    const transformer *model;
    const feint_tape *t;
    feint_tensor *draws; /* for dropout on these rows */
} pass;

/* The sine and cosine of each row's position, at wavelengths from 2 pi to 10000 times that. */
static feint_tensor *sinusoids(const pass *p, const int64_t *positions, int64_t rows)
{
    const feint_tape *t = p->t;
    const int64_t width = p->model->width;
    int64_t length = 0;
    for (int64_t row = 0; row < rows; row++)
        length = positions[row] < length ? length : positions[row] + 1;
    float *waves = t->scratch(t, length * width * (int64_t)sizeof *waves);
    for (int64_t column = 0; column < width; column++) {
        const double frequency = pow(10000, (double)(column % 2 - column) / (double)width);
        for (int64_t at = 0; at < length; at++)
            waves[at * width + column] = (float)(column % 2 ? cos : sin)((double)at * frequency);
    }
    return t->gather(t, t->floats(t, waves, length, width), t->integers(t, positions, rows, 1));
}

static feint_tensor *embed(const pass *p, feint_tensor *words, const int64_t *positions)
{
    const feint_tape *t = p->t;
    feint_tensor *x = t->affine(t, words, sqrt((double)p->model->width), 0);
    x = t->add(t, x, sinusoids(p, positions, t->rows(words)));
    return t->dropout(t, x, p->model->dropout, p->draws);
}

static feint_tensor *normalise(const feint_tape *t, norm by, feint_tensor *x)
{
    return t->layer_norm(t, x, NULL, by.gain, by.bias, 1e-5);
}

/* Ends a sublayer: x plus its last projection of `inner`. */
static feint_tensor *add_to(const pass *p, feint_tensor *x, dense last, feint_tensor *inner)
{
    const feint_epilogue then = {
        .size = sizeof then, .dropout = p->model->dropout, .draws = p->draws, .residual = x};
    return p->t->dense(p->t, inner, last.weight, last.bias, &then);
}

static feint_tensor *feed(const pass *p, const feed_forward *with, feint_tensor *x)
{
    const feint_tape *t = p->t;
    const feint_epilogue then = {.size = sizeof then, .activation = FEINT_RELU};
    feint_tensor *input = normalise(t, with->before, x);
    return add_to(p, x, with->narrow,
                  t->dense(t, input, with->widen.weight, with->widen.bias, &then));
}

/* ---- The encoder ---- */

static feint_tensor *attend_to_all(const pass *p, const attention *with, feint_tensor *x,
                                   feint_tensor *segments)
{
    const feint_tape *t = p->t;
    feint_tensor *input = normalise(t, with->before, x);
    feint_tensor *queries = apply(t, with->query, input), *keys = apply(t, with->key, input),
                 *values = apply(t, with->value, input);
    return add_to(
        p, x, with->output,
        t->self_attention(t, queries, keys, values, segments, p->model->heads, NULL, 0, NULL));
}

/* The keys and the values of every decoder layer, [layers * pieces, width]. The tap shows the
 * values side by side, as the heads lie in `log_attention`. */
static void project_source(const pass *p, feint_tensor *x, feint_encoding *encoding)
{
    const feint_tape *t = p->t;
    const int64_t layers = p->model->decoder_layers, width = p->model->width;
    feint_tensor *keys[MOST_LAYERS] = {0}, *values[MOST_LAYERS] = {0};
    for (int64_t i = 0; i < layers; i++) {
        keys[i] = apply(t, p->model->decoder[i].cross.key, x);
        values[i] = apply(t, p->model->decoder[i].cross.value, x);
    }
    feint_tensor *tapped = t->tap(t, FEINT_TAP_VALUES, t->join_columns(t, values, layers));
    for (int64_t i = 0; i < layers; i++)
        values[i] = t->slice_columns(t, tapped, i * width, width);
    encoding->keys = t->join_rows(t, keys, layers);
    encoding->values = t->join_rows(t, values, layers);
}

static feint_status encode(void *self, const feint_tape *t, const feint_batch *batch,
                           feint_encoding *encoding)
{
    const transformer *model = self;
    const pass p = {model, t, batch->piece_draws};
    int64_t *positions = t->scratch(t, batch->pieces * (int64_t)sizeof *positions);
    for (int64_t example = 0; example < batch->examples; example++)
        for (int64_t at = batch->offsets[example]; at < batch->offsets[example + 1]; at++)
            positions[at] = at - batch->offsets[example];

    feint_tensor *words = t->gather(t, model->source_words, batch->ids);
    feint_tensor *x = embed(&p, t->tap(t, FEINT_TAP_EMBEDDINGS, words), positions);
    for (const layer *each = model->encoder; each < model->encoder + model->encoder_layers; each++)
        x = feed(&p, &each->feed, attend_to_all(&p, &each->self, x, batch->segments));
    project_source(&p, normalise(t, model->encoder_norm, x), encoding);
    return FEINT_OK;
}

/* ---- The decoder ---- */

/* Scaled dot-product attention: log softmax(q k / sqrt(d)) for each row's keys and each head. */
static feint_tensor *log_weights(const pass *p, feint_tensor *queries, feint_tensor *keys,
                                 feint_tensor *segments)
{
    const feint_tape *t = p->t;
    const int64_t heads = p->model->heads;
    const double scale = sqrt((double)heads / (double)p->model->width);
    return t->segment_log_softmax(t, t->dot_scores(t, queries, keys, segments, heads, scale),
                                  segments);
}

static feint_tensor *attend_to_past(const pass *p, const attention *with, feint_tensor *x,
                                    const feint_step *step)
{
    const feint_tape *t = p->t;
    feint_tensor *input = normalise(t, with->before, x);
    feint_tensor *keys = step->remember(step, apply(t, with->key, input));
    feint_tensor *values = step->remember(step, apply(t, with->value, input));
    feint_tensor *weights =
        t->map(t, FEINT_EXP, log_weights(p, apply(t, with->query, input), keys, step->history));
    return add_to(p, x, with->output, t->attend(t, weights, values, step->history));
}

static feint_tensor *attend_to_source(const pass *p, int64_t layer_number, feint_tensor *x,
                                      const feint_step *step, feint_tensor **log_attention)
{
    const feint_tape *t = p->t;
    const attention *with = &p->model->decoder[layer_number].cross;
    const feint_encoding *source = step->encoding;
    const int64_t pieces = t->rows(source->keys) / p->model->decoder_layers;
    feint_tensor *keys = t->slice_rows(t, source->keys, layer_number * pieces, pieces);
    feint_tensor *values = t->slice_rows(t, source->values, layer_number * pieces, pieces);
    feint_tensor *queries = apply(t, with->query, normalise(t, with->before, x));
    *log_attention = t->tap(t, FEINT_TAP_ATTENTION, log_weights(p, queries, keys, step->segments));
    feint_tensor *weights = t->map(t, FEINT_EXP, *log_attention);
    return add_to(p, x, with->output, t->attend(t, weights, values, step->segments));
}

/* The heads of all layers count as the attention, so that none is hidden from a penalty or an
 * audit. */
static feint_status take_step(void *self, const feint_tape *t, feint_step *step)
{
    const transformer *model = self;
    const pass p = {model, t, step->draws};
    feint_tensor *log_attention[MOST_LAYERS] = {0};
    feint_tensor *x = embed(&p, t->gather(t, model->target_words, step->previous), step->positions);
    for (int64_t i = 0; i < model->decoder_layers; i++) {
        x = attend_to_past(&p, &model->decoder[i].self, x, step);
        x = attend_to_source(&p, i, x, step, &log_attention[i]);
        x = feed(&p, &model->decoder[i].feed, x);
    }
    step->features = normalise(t, model->decoder_norm, x);
    step->log_attention = t->join_columns(t, log_attention, model->decoder_layers);
    return FEINT_OK;
}

static feint_tensor *project(void *self, const feint_tape *t, feint_tensor *features)
{
    const transformer *model = self;
    return t->linear(t, features, model->target_words, NULL);
}

/* ---- The plugin ---- */

static feint_status create(void *self)
{
    const transformer *model = self;
    if (model->width % model->heads != 0)
        return feint_fail(model->host, FEINT_BAD_INPUT, "`width` must be a multiple of `heads`");
    return FEINT_OK;
}

static const feint_generator generator = {
    .size = sizeof generator,
    .flags = FEINT_GENERATOR_PARALLEL,
    .build = build,
    .encode = encode,
    .step = take_step,
    .project = project,
};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_TARGETS,
    .instance_size = sizeof(transformer),
    .kind = "model",
    .name = "transformer",
    .summary = "Translates with a Transformer: an encoder and a decoder made of attention.",
    .create = create,
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(transformer, width, "128", 1, WIDEST_LAYER,
                      "The size of each word's vector, in every layer; a multiple of heads."),
        FEINT_INTEGER(transformer, heads, "4", 1, 256, "The heads of each attention."),
        FEINT_INTEGER(transformer, feed_forward, "512", 1, WIDEST_LAYER,
                      "The inner size of each feed-forward sublayer."),
        FEINT_INTEGER(transformer, encoder_layers, "3", 1, MOST_LAYERS, "The encoder's layers."),
        FEINT_INTEGER(transformer, decoder_layers, "3", 1, MOST_LAYERS, "The decoder's layers."),
        FEINT_REAL(transformer, dropout, "0.1", 0, 0.99,
                   "The dropout rate on word vectors and on each sublayer's output.",
                   .flags = FEINT_OPTION_TRAINING)),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_GENERATOR, &generator)),
    .defaults = "train.epochs = 10\n"
                "train.batch_size = 96\n"
                "optimizer.learning_rate = 0.003\n"
                "optimizer.beta2 = 0.98\n"
                "optimizer.warmup = 0.1\n"
                "optimizer.decay = linear\n"
                "optimizer.clip = 1\n",
};

FEINT_LIBRARY(&plugin);
