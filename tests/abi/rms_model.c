/* A classifier that needs an operation which ABI 1.0 lacks. */
#include <feint/classifier.h>

enum { WIDTH = 8 };

struct model {
    const feint_host *host;
    feint_tensor *words, *gain, *scorer, *head;
};

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct model *m = self;
    m->words = t->table(t, "words", task->vocabulary, WIDTH, FEINT_NORMAL, 1);
    m->gain = t->vector(t, "gain", WIDTH, FEINT_CONSTANT, 1);
    m->scorer = t->matrix(t, "scorer", 1, WIDTH, FEINT_UNIFORM, 0.35);
    m->head = t->matrix(t, "head", task->outputs, WIDTH, FEINT_UNIFORM, 0.35);
    return FEINT_OK;
}

/* The gain is used twice, so that its gradients must add up. */
static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    const struct model *m = self;
    feint_tensor *x = t->rms_norm(t, t->gather(t, m->words, batch->ids), m->gain, 1e-6);
    result->log_attention =
        t->segment_log_softmax(t, t->linear(t, x, m->scorer, NULL), batch->segments);
    x = t->attend(t, t->map(t, FEINT_EXP, result->log_attention), x, batch->segments);
    result->logits = t->linear(t, t->rms_norm(t, x, m->gain, 1e-6), m->head, NULL);
    return FEINT_OK;
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(struct model),
    .kind = "model",
    .name = "rms",
    .summary = "Classifies a text by attention over normalised word vectors.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier)),
};

FEINT_LIBRARY(&plugin);
