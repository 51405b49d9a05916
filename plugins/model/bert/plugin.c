/* The `bert` model: a pretrained BERT or DistilBERT that can keep its marked and unmarked
 * words apart, so that only [CLS]'s attention joins them. */
#include <feint/tokenizer.h>
#include <stdlib.h>

#include "bert.h"
#include "support/grow.h"

static void describe(void *self, feint_vocabulary *vocabulary)
{
    const bert *model = self;
    vocabulary->pieces = model->tokenizer.count;
    vocabulary->unknown = model->tokenizer.specials[SPECIAL_UNK];
    vocabulary->first = model->tokenizer.specials[SPECIAL_CLS];
    vocabulary->last = model->tokenizer.specials[SPECIAL_SEP];
    vocabulary->longest = longest_sentence(model);
}

static feint_status split(void *self, const char *word, const int64_t **pieces, int64_t *count)
{
    bert *model = self;
    if (!wordpiece_split(&model->tokenizer, word))
        return out_of_memory(model->host);
    *pieces = model->tokenizer.pieces;
    *count = model->tokenizer.piece_count;
    return FEINT_OK;
}

static const char *spell(void *self, int64_t piece)
{
    const bert *model = self;
    return model->tokenizer.spelling[piece];
}

static const char *const *labels(void *self)
{
    const bert *model = self;
    return model->labels;
}

static void destroy(void *self)
{
    bert *model = self;
    json_decref(model->config);
    json_decref(model->tokenizer_config);
    json_decref(model->label_names);
    wordpiece_free(&model->tokenizer);
    free(model->labels);
    free(model->layers);
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = bert_build, .classify = bert_classify};

static const feint_tokenizer tokenizer = {
    .size = sizeof tokenizer, .describe = describe, .split = split, .spell = spell};

static const feint_pretrained pretrained = {
    .size = sizeof pretrained,
    .needed_files = (const char *const[]){CONFIG_FILE, VOCABULARY_FILE, NULL},
    .optional_files = (const char *const[]){TOKENIZER_FILE, NULL},
    .open = bert_open,
    .labels = labels,
    .stored_name = bert_stored_name,
    .save = bert_save,
};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(bert),
    .kind = "model",
    .name = "bert",
    .summary = "Classifies a text with a pretrained BERT or DistilBERT, whose self-attention keeps "
               "marked and unmarked words apart.",
    .options = FEINT_OPTIONS(
        FEINT_OPTION(bert, restricted, .name = "restrict", .type = FEINT_TYPE_FLAG,
                     .help = "Whether a token attends only to its own set, marked or unmarked; "
                             "false gives ordinary BERT. It is true for a new head, and must be "
                             "stated for a head that was trained elsewhere."),
        FEINT_FLAG(bert, mark_segments, NULL,
                   "Whether the marks are fed in as segment ids, as in the authors' code. It is "
                   "false unless the head was trained so."),
        FEINT_FLAG(bert, new_head, "false",
                   "Whether to drop the checkpoint's trained head and its labels, to train for "
                   "another task."),
        FEINT_INTEGER(bert, max_pieces, "180", 3, 65536,
                      "Longer texts are cut to this many pieces, with [CLS] and [SEP], or to the "
                      "checkpoint's number of positions if that is less."),
        FEINT_REAL(bert, hidden_dropout, "0.3", 0, 0.99,
                   "The dropout rate on the embeddings and on each sublayer's output."),
        FEINT_REAL(bert, attention_dropout, "0.1", 0, 0.99,
                   "The dropout rate on attention weights."),
        FEINT_REAL(bert, head_dropout, "0.3", 0, 0.99, "The dropout rate before the head.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier),
                                   FEINT_INTERFACE(FEINT_TOKENIZER, &tokenizer),
                                   FEINT_INTERFACE(FEINT_PRETRAINED, &pretrained)),
    .defaults = "model.from = google-bert/bert-base-uncased\n"
                "optimizer.learning_rate = 5e-5\n"
                "selector.plugin = least-attention\n"
                "train.epochs = 10\n"
                "train.batch_size = 32\n"
                "train.shuffle = true\n",
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
