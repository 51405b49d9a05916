#include "check/stand_in.h"

#include <feint/classifier.h>
#include <feint/generator.h>

enum { WIDTH = 8, HEADS = 2 };

struct stand_in {
    const feint_host *host;
    feint_tensor *words, *outputs, *head, *bias;
};

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct stand_in *model = self;
    model->words = t->table(t, "words", task->vocabulary, WIDTH, FEINT_NORMAL, 1);
    model->outputs = t->table(t, "outputs", task->outputs, WIDTH, FEINT_NORMAL, 1);
    model->head = t->matrix(t, "head", task->outputs, WIDTH, FEINT_NORMAL, 1);
    model->bias = t->vector(t, "bias", task->outputs, FEINT_NORMAL, 1);
    return FEINT_OK;
}

static feint_status encode(void *self, const feint_tape *t, const feint_batch *batch,
                           feint_encoding *encoding)
{
    const struct stand_in *model = self;
    encoding->keys = t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, model->words, batch->ids));
    encoding->values = t->tap(t, FEINT_TAP_VALUES, t->map(t, FEINT_TANH, encoding->keys));
    encoding->state = t->segment_sum(t, encoding->values, batch->segments);
    if (t->wants_self_attention(t)) { /* a layer for explainers to read, which feeds nothing */
        const feint_attention_pattern all = {.size = sizeof all, .heads = HEADS};
        t->tap(t, FEINT_TAP_SELF_ATTENTION,
               t->self_log_weights(t, encoding->values, encoding->keys, batch->segments, &all));
    }
    return FEINT_OK;
}

static feint_tensor *attend(const feint_tape *t, const feint_encoding *text, feint_tensor *queries,
                            feint_tensor *segments, feint_tensor **log_attention)
{
    feint_tensor *scores = t->dot_scores(t, queries, text->keys, segments, HEADS, 0.5);
    *log_attention = t->tap(t, FEINT_TAP_ATTENTION, t->segment_log_softmax(t, scores, segments));
    return t->attend(t, t->map(t, FEINT_EXP, *log_attention), text->values, segments);
}

static feint_status step(void *self, const feint_tape *t, feint_step *step)
{
    const struct stand_in *model = self;
    feint_tensor *previous = t->gather(t, model->outputs, step->previous);
    step->next_state = t->map(t, FEINT_TANH, t->add(t, step->state, previous));
    feint_tensor *read =
        attend(t, step->encoding, step->next_state, step->segments, &step->log_attention);
    step->features = t->add(t, step->next_state, read);
    return FEINT_OK;
}

static feint_tensor *project(void *self, const feint_tape *t, feint_tensor *features)
{
    const struct stand_in *model = self;
    return t->linear(t, features, model->head, model->bias);
}

static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    feint_encoding text = {.size = sizeof text};
    FEINT_TRY(encode(self, t, batch, &text));
    result->logits =
        project(self, t, attend(t, &text, text.state, batch->segments, &result->log_attention));
    return FEINT_OK;
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const feint_generator generator = {
    .size = sizeof generator, .build = build, .encode = encode, .step = step, .project = project};

#define STAND_IN(id, table)                                                                        \
    (&(const feint_plugin){.size = sizeof(feint_plugin),                                           \
                           .instance_size = sizeof(struct stand_in),                               \
                           .kind = "model",                                                        \
                           .name = "stand-in",                                                     \
                           .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(id, table))})

const plugin stand_in_classifier = {.about = STAND_IN(FEINT_CLASSIFIER, &classifier),
                                    .path = "part of feint"};
const plugin stand_in_generator = {.about = STAND_IN(FEINT_GENERATOR, &generator),
                                   .path = "part of feint"};
