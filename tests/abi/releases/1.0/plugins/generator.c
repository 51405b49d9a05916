/* A generator: a GRU encoder, and a GRU decoder that attends to it. */
#include <feint/generator.h>

enum { WIDTH = 16 };

struct recurrence {
    feint_tensor *words, *input, *hidden, *bias;
};

struct model {
    const feint_host *host;
    struct recurrence encoder, decoder;
    feint_tensor *head;
};

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct model *m = self;
    m->encoder.words = t->table(t, "encoder.words", task->vocabulary, WIDTH, FEINT_NORMAL, 1);
    m->encoder.input = t->matrix(t, "encoder.input", 3 * WIDTH, WIDTH, FEINT_UNIFORM, 0.25);
    m->encoder.hidden = t->matrix(t, "encoder.hidden", 3 * WIDTH, WIDTH, FEINT_UNIFORM, 0.25);
    m->encoder.bias = t->vector(t, "encoder.bias", 3 * WIDTH, FEINT_CONSTANT, 0);
    m->decoder.words = t->table(t, "decoder.words", task->outputs, WIDTH, FEINT_NORMAL, 1);
    m->decoder.input = t->matrix(t, "decoder.input", 3 * WIDTH, WIDTH, FEINT_UNIFORM, 0.25);
    m->decoder.hidden = t->matrix(t, "decoder.hidden", 3 * WIDTH, WIDTH, FEINT_UNIFORM, 0.25);
    m->decoder.bias = t->vector(t, "decoder.bias", 3 * WIDTH, FEINT_CONSTANT, 0);
    m->head = t->matrix(t, "head", task->outputs, 2 * WIDTH, FEINT_UNIFORM, 0.25);
    return FEINT_OK;
}

static feint_status encode(void *self, const feint_tape *t, const feint_batch *batch,
                           feint_encoding *encoding)
{
    const struct recurrence *r = &((const struct model *)self)->encoder;
    feint_tensor *x = t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, r->words, batch->ids));
    feint_tensor *gates = t->linear(t, x, r->input, NULL);
    encoding->keys = t->gru(t, gates, batch->segments, r->hidden, r->bias, 0);
    encoding->values = t->tap(t, FEINT_TAP_VALUES, encoding->keys);
    encoding->state = t->map(t, FEINT_TANH, t->segment_sum(t, encoding->keys, batch->segments));
    return FEINT_OK;
}

static feint_status step(void *self, const feint_tape *t, feint_step *s)
{
    const struct recurrence *r = &((const struct model *)self)->decoder;
    feint_tensor *gates = t->linear(t, t->gather(t, r->words, s->previous), r->input, NULL);
    s->next_state = t->gru_step(t, gates, s->state, r->hidden, r->bias);
    feint_tensor *scores = t->dot_scores(t, s->next_state, s->encoding->keys, s->segments, 1, 1);
    s->log_attention =
        t->tap(t, FEINT_TAP_ATTENTION, t->segment_log_softmax(t, scores, s->segments));
    feint_tensor *weights = t->map(t, FEINT_EXP, s->log_attention);
    feint_tensor *parts[] = {s->next_state,
                             t->attend(t, weights, s->encoding->values, s->segments)};
    s->features = t->join_columns(t, parts, 2);
    return FEINT_OK;
}

static feint_tensor *project(void *self, const feint_tape *t, feint_tensor *features)
{
    return t->linear(t, features, ((const struct model *)self)->head, NULL);
}

static const feint_generator generator = {
    .size = sizeof generator, .build = build, .encode = encode, .step = step, .project = project};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_TARGETS,
    .instance_size = sizeof(struct model),
    .kind = "model",
    .name = "old-generator",
    .summary = "Translates with two GRUs and attention.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_GENERATOR, &generator)),
};

FEINT_LIBRARY(&plugin);
