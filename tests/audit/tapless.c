/* A third party's classifier that shows no taps: the mean of its words' votes. */
#include <feint/classifier.h>

struct tapless {
    const feint_host *host;
    feint_tensor *votes;
};

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    ((struct tapless *)self)->votes =
        t->table(t, "votes", task->vocabulary, task->outputs, FEINT_CONSTANT, 0);
    return FEINT_OK;
}

static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    feint_tensor *votes = t->gather(t, ((struct tapless *)self)->votes, batch->ids);
    result->log_attention =
        t->segment_log_softmax(t, t->filled(t, batch->pieces, 1, 0), batch->segments);
    result->logits =
        t->attend(t, t->map(t, FEINT_EXP, result->log_attention), votes, batch->segments);
    return FEINT_OK;
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .instance_size = sizeof(struct tapless),
    .kind = "model",
    .name = "tapless",
    .summary = "Averages its words' votes.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier)),
};

FEINT_LIBRARY(&plugin);
