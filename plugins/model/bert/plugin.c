/* The `bert` model: a pretrained encoder that can keep its marked and unmarked words apart, so that
 * only [CLS]'s attention joins them. */
#include "families.h"
#include "pretrained/transformer.h"

static feint_status settle_use_of_marks(transformer *model, const feint_folder *folder)
{
    if (model->labels) {
        transformer_inherit(model, "restrict", &model->restricted);
        transformer_inherit(model, "mark_segments", &model->mark_segments);
        if (model->restricted == UNSET)
            return feint_fail(
                model->host, FEINT_BAD_INPUT,
                "%s has a trained head, so model.restrict must say how it was trained: "
                "false for an ordinary BERT",
                folder->path);
    }
    model->restricted = model->restricted != false;
    model->mark_segments = model->mark_segments == true;
    if (model->mark_segments && model->shape.segments < 2)
        return bad_config(model, folder, "model.mark_segments needs 2 segment vectors, not %lld",
                          (long long)model->shape.segments);
    if (model->restricted && model->pools_mean)
        return bad_config(model, folder,
                          "its head reads the %s of all pieces, which no restriction keeps apart; "
                          "set model.restrict = false or model.new_head = true",
                          "mean");
    return FEINT_OK;
}

static feint_status open_folder(void *self, const feint_folder *folder)
{
    FEINT_TRY(transformer_open(self, folder, encoders));
    FEINT_TRY(transformer_open_head(self, folder));
    transformer *model = self;
    const json_t *record = member(model->config, RECORD_KEY);
    const bool is_foreign = record ? json_is_true(member(record, "exact_text")) : !!model->labels;
    model->reads_words = model->is->takes_words && !is_foreign;
    return settle_use_of_marks(self, folder);
}

static feint_status save(void *self, const feint_folder *folder, const char *const *labels)
{
    return transformer_export(self, folder, labels, NULL);
}

static void describe(void *self, feint_vocabulary *vocabulary)
{
    const transformer *model = self;
    transformer_describe(model, vocabulary);
    vocabulary->takes = (model->mark_segments ? 0 : FEINT_TAKES_PAIRS) |
                        (model->reads_words ? FEINT_TAKES_WORDS : 0);
}

static feint_status encode(void *self, const char *text, const char *second,
                           feint_encoded_text *encoding)
{
    const transformer *model = self;
    const tokenizer_input input = {
        .text = text, .second = second, .longest = transformer_longest(model)};
    FEINT_TRY(tokenizer_encode(model->tokenizer, &input, encoding));
    if (encoding->count == 0 || encoding->pieces[0].sentence >= 0)
        return feint_fail(model->host, FEINT_BAD_INPUT,
                          "the tokenizer puts no piece such as [CLS] before a text");
    return FEINT_OK;
}

static const feint_classifier classifier = {.size = sizeof classifier,
                                            .build = transformer_build,
                                            .classify = transformer_classify,
                                            .head = transformer_head};

static const feint_text_tokenizer text_tokenizer = {.size = sizeof text_tokenizer,
                                                    .describe = describe,
                                                    .encode = encode,
                                                    .spell = transformer_spell};

static const feint_pretrained pretrained = {
    .size = sizeof pretrained,
    .needed_files = (const char *const[]){CONFIG_FILE, NULL},
    .optional_files = (const char *const[]){"vocab.txt", "tokenizer_config.json", NULL},
    .open = open_folder,
    .labels = transformer_labels,
    .stored_name = transformer_stored_name,
    .save = save,
    .model_types = encoder_types,
    .as_published = "restrict = false\n",
    .untrained_defaults = "max_pieces = 0\n",
    .newer_files = (const char *const[]){"tokenizer.json", NULL},
};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(transformer),
    .kind = "model",
    .name = "bert",
    .summary = "Classifies a text with a pretrained BERT, DistilBERT, RoBERTa, XLM-RoBERTa or "
               "ModernBERT, whose self-attention keeps marked and unmarked words apart.",
    .options = FEINT_OPTIONS(
        FEINT_OPTION(transformer, restricted, .name = "restrict", .type = FEINT_TYPE_FLAG,
                     .help = "Whether a token attends only to its own set, marked or unmarked; "
                             "false gives ordinary BERT. It is true for a new head, and must be "
                             "stated for a head that was trained elsewhere."),
        FEINT_FLAG(transformer, mark_segments, NULL,
                   "Whether the marks are fed in as segment ids, as in the authors' code. It is "
                   "false unless the head was trained so."),
        TRANSFORMER_HEAD_OPTIONS,
        FEINT_INTEGER(transformer, max_pieces, "180", 0, 65536,
                      "Longer texts are cut to this many pieces, with [CLS] and [SEP], or to the "
                      "checkpoint's number of positions if that is less. 0 is the checkpoint's own "
                      "limit, and is the default in a run that trains nothing."),
        FEINT_REAL(transformer, hidden_dropout, "0.3", 0, 0.99,
                   "The dropout rate on the embeddings and on each sublayer's output.",
                   .flags = FEINT_OPTION_TRAINING),
        FEINT_REAL(transformer, attention_dropout, "0.1", 0, 0.99,
                   "The dropout rate on attention weights.", .flags = FEINT_OPTION_TRAINING),
        FEINT_REAL(transformer, head_dropout, "0.3", 0, 0.99, "The dropout rate before the head.",
                   .flags = FEINT_OPTION_TRAINING)),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier),
                                   FEINT_INTERFACE(FEINT_TEXT_TOKENIZER, &text_tokenizer),
                                   FEINT_INTERFACE(FEINT_PRETRAINED, &pretrained)),
    .defaults = "model.from = google-bert/bert-base-uncased\n"
                "optimizer.learning_rate = 5e-5\n"
                "selector.plugin = least-attention\n"
                "train.epochs = 10\n"
                "train.batch_size = 32\n"
                "train.shuffle = true\n",
    .destroy = transformer_free,
};

FEINT_LIBRARY(&plugin);
