/* A classifier with a tokenizer of whole texts, which averages its pieces' votes. */
#include <feint/classifier.h>

#include "tokenizer/tokenizer.h"

struct text_model {
    const feint_host *host;
    const char *folder, *before;
    int64_t longest, takes;
    tokenizer *tokenizer;
    feint_tensor *votes;
};

static feint_status create(void *self)
{
    struct text_model *model = self;
    return model->folder ? tokenizer_open(model->host, model->folder, &model->tokenizer) : FEINT_OK;
}

static void destroy(void *self)
{
    tokenizer_free(((struct text_model *)self)->tokenizer);
}

static void describe(void *self, feint_vocabulary *vocabulary)
{
    const struct text_model *model = self;
    vocabulary->pieces = tokenizer_size(model->tokenizer);
    vocabulary->unknown = tokenizer_unknown(model->tokenizer);
    vocabulary->longest = model->longest;
    vocabulary->takes = (uint64_t)model->takes;
}

static feint_status encode(void *self, const char *text, const char *second,
                           feint_encoded_text *encoding)
{
    const struct text_model *model = self;
    const tokenizer_input input = {
        .text = text, .second = second, .before = model->before, .longest = model->longest};
    return tokenizer_encode(model->tokenizer, &input, encoding);
}

static const char *spell(void *self, int64_t piece)
{
    return tokenizer_spell(((const struct text_model *)self)->tokenizer, piece);
}

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    ((struct text_model *)self)->votes =
        t->table(t, "votes", task->vocabulary, task->outputs, FEINT_CONSTANT, 0);
    return FEINT_OK;
}

static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    feint_tensor *votes = t->gather(t, ((struct text_model *)self)->votes, batch->ids);
    feint_tensor *even = t->filled(t, batch->pieces, 1, 0);
    result->log_attention = t->segment_log_softmax(t, even, batch->segments);
    feint_tensor *weights = t->map(t, FEINT_EXP, result->log_attention);
    result->logits = t->attend(t, weights, votes, batch->segments);
    return FEINT_OK;
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const feint_text_tokenizer text_tokenizer = {
    .size = sizeof text_tokenizer, .describe = describe, .encode = encode, .spell = spell};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .instance_size = sizeof(struct text_model),
    .kind = "model",
    .name = "text-model",
    .summary = "Averages its pieces' votes.",
    .options = FEINT_OPTIONS(
        FEINT_TEXT(struct text_model, folder, NULL, "The tokenizer's."),
        FEINT_TEXT(struct text_model, before, NULL, "A prompt."),
        FEINT_INTEGER(struct text_model, longest, "64", 1, 64, "In pieces."),
        FEINT_INTEGER(struct text_model, takes, "1", 0, 64, "The bits FEINT_TAKES_...")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier),
                                   FEINT_INTERFACE(FEINT_TEXT_TOKENIZER, &text_tokenizer)),
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
