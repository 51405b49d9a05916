/* The two small classifiers: one head of attention over word vectors, or over a BiLSTM's states. */
#include <feint/classifier.h>

#include "layers.h"

enum { ATTENTION_LEARNED, ATTENTION_UNIFORM };

struct classifier {
    const feint_host *host;
    int64_t embedding;
    int64_t hidden; /* 0 in the model without an LSTM */
    int32_t attention;

    feint_tensor *words;
    bidirectional lstm;
    dense scorer;
    dense head;
};

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct classifier *model = self;
    int64_t width = model->hidden ? 2 * model->hidden : model->embedding;
    model->words =
        t->table(t, "embedding.weight", task->vocabulary, model->embedding, FEINT_NORMAL, 1);
    if (model->hidden)
        model->lstm = declare_bidirectional(t, "lstm", CELL_LSTM, model->embedding, model->hidden,
                                            uniform_for(model->hidden));
    if (model->attention == ATTENTION_LEARNED)
        model->scorer = declare_dense(t, "attention", width, 1, uniform_for(width));
    model->head = declare_dense(t, "classifier", width, task->outputs, uniform_for(width));
    return FEINT_OK;
}

static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    const struct classifier *model = self;
    feint_tensor *states = t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, model->words, batch->ids));
    if (model->hidden)
        states = run_bidirectional(t, &model->lstm, states, batch->segments);

    feint_tensor *log_attention =
        model->attention == ATTENTION_LEARNED
            ? t->segment_log_softmax(t, apply(t, model->scorer, states), batch->segments)
            : uniform_attention(t, batch->pieces, batch->segments);
    result->log_attention = t->tap(t, FEINT_TAP_ATTENTION, log_attention);

    feint_tensor *weights = t->map(t, FEINT_EXP, result->log_attention);
    feint_tensor *values = t->tap(t, FEINT_TAP_VALUES, states);
    result->logits = apply(t, model->head, t->attend(t, weights, values, batch->segments));
    return FEINT_OK;
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const char defaults[] = "train.epochs = 15\n"
                               "train.batch_size = 1\n"
                               "train.shuffle = true\n";

#define SHARED_OPTIONS                                                                             \
    FEINT_INTEGER(struct classifier, embedding, "128", 1, WIDEST_LAYER,                            \
                  "The size of a word's vector."),                                                 \
        FEINT_CHOICE(struct classifier, attention, "learned", "learned|uniform",                   \
                     "With uniform, all words weigh the same: the baseline that shows whether "    \
                     "attention matters to the task.")

static const feint_plugin embedding_attention = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(struct classifier),
    .kind = "model",
    .name = "embedding-attention",
    .summary = "Classifies a text by attention over its words' vectors.",
    .options = FEINT_OPTIONS(SHARED_OPTIONS),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier)),
    .defaults = defaults,
};

static const feint_plugin bilstm_attention = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(struct classifier),
    .kind = "model",
    .name = "bilstm-attention",
    .summary = "Classifies a text by attention over the states of a bidirectional LSTM.",
    .options = FEINT_OPTIONS(SHARED_OPTIONS,
                             FEINT_INTEGER(struct classifier, hidden, "64", 1, WIDEST_LAYER,
                                           "The size of the LSTM's state in each direction.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier)),
    .defaults = defaults,
};

FEINT_LIBRARY(&embedding_attention, &bilstm_attention);
