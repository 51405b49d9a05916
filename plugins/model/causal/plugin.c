/* The `causal` model: a pretrained language model that classifies with a head, or by its answer to
 * a prompt. The last piece decides. */
#include <stdlib.h>

#include "answers.h"
#include "chat.h"
#include "families.h"
#include "support/buffer.h"
#include "support/prompt.h"

#define NEXT_WORD_TENSOR "lm_head.weight"

typedef struct causal {
    transformer body;
    const char *prompt;
    const char *const *answers;
    int32_t chat;

    /* With a prompt. */
    char *chat_template; /* may be NULL */
    const chat_format *format;
    buffer before, after; /* each text */
    answer_pieces answer_pieces;
    feint_tensor *next_words; /* the table that gives their logits */

    /* With a head: the end of a text, or -1, and room for an input that ends in it. */
    int64_t end_piece;
    feint_piece *pieces;
    int64_t piece_capacity;
} causal;

static feint_status create(void *self)
{
    const causal *model = self;
    const feint_host *host = model->body.host;
    if (!model->prompt != !model->answers)
        return feint_fail(host, FEINT_BAD_INPUT, "prompt and answers go together");
    if (model->answers && !(model->answers[0] && model->answers[1]))
        return feint_fail(host, FEINT_BAD_INPUT, "answers needs two or more, such as: yes, no");
    if (model->prompt && (model->body.new_head || model->body.head != UNSET))
        return feint_fail(host, FEINT_BAD_INPUT,
                          "a model that answers a prompt has no head to set");
    if (!model->prompt && model->chat != UNSET)
        return feint_fail(host, FEINT_BAD_INPUT, "chat needs a prompt");
    return FEINT_OK;
}

/* ---- Opening ---- */

static feint_status split_prompt(causal *model, const char *prompt)
{
    const feint_host *host = model->body.host;
    const char *place = strstr(prompt, PROMPT_PLACEHOLDER),
               *rest = place + strlen(PROMPT_PLACEHOLDER);
    if (strstr(rest, PROMPT_PLACEHOLDER))
        return feint_fail(host, FEINT_BAD_INPUT,
                          "%s: for this model, a prompt holds " PROMPT_PLACEHOLDER " only once",
                          model->prompt);
    buffer_format(&model->before, "%s%.*s", model->format->before, (int)(place - prompt), prompt);
    buffer_format(&model->after, "%s%s", rest, model->format->after);
    return model->before.failed || model->after.failed ? out_of_memory(host) : FEINT_OK;
}

static feint_status read_prompt(causal *model)
{
    const feint_host *host = model->body.host;
    char *prompt = NULL;
    feint_status status = prompt_read(host, model->prompt, &prompt);
    if (status == FEINT_OK)
        status = split_prompt(model, prompt);
    if (prompt)
        host->release_text(host, prompt);
    return status;
}

static feint_status open_for_prompt(causal *model, const feint_folder *folder)
{
    transformer *body = &model->body;
    body->head = HEAD_CLASSES;
    transformer_inherit(body, "restrict", &body->restricted);
    body->restricted = body->restricted == true;
    FEINT_TRY(chat_read_template(body->host, folder, &model->chat_template));
    FEINT_TRY(chat_find(body, folder, model->chat_template, model->chat, &model->format));
    FEINT_TRY(read_prompt(model));
    return answers_find(body, model->answers, &model->answer_pieces);
}

static feint_status open_for_head(causal *model, const feint_folder *folder)
{
    transformer *body = &model->body;
    FEINT_TRY(transformer_open_head(body, folder));
    if (body->labels)
        transformer_inherit(body, "restrict", &body->restricted);
    if (body->restricted == UNSET)
        body->restricted = !body->labels;

    const json_t *end = member(body->config, "eos_token_id");
    end = json_is_array(end) ? json_array_get(end, 0) : end;
    model->end_piece = json_is_integer(end) ? json_integer_value(end) : -1;
    if (model->end_piece < 0 || model->end_piece >= tokenizer_size(body->tokenizer))
        return bad_config(body, folder, "%s must name a piece of the tokenizer", "eos_token_id");
    return FEINT_OK;
}

static feint_status open_folder(void *self, const feint_folder *folder)
{
    causal *model = self;
    FEINT_TRY(transformer_open(&model->body, folder, language_models));
    return (model->prompt ? open_for_prompt : open_for_head)(model, folder);
}

static const char *const *labels(void *self)
{
    const causal *model = self;
    return model->prompt ? model->answers : model->body.labels;
}

static feint_status save(void *self, const feint_folder *folder, const char *const *classes)
{
    const causal *model = self;
    const char *template = model->chat_template;
    if (template) /* without the line end that reading gave it */
        FEINT_TRY(folder->write(folder, CHAT_TEMPLATE_FILE, template,
                                (int64_t)strlen(template) - (*template != 0)));
    return model->prompt ? transformer_export(&model->body, folder, NULL, model->format->name)
                         : transformer_export(&model->body, folder, classes, NULL);
}

/* ---- Texts ---- */

static void describe(void *self, feint_vocabulary *vocabulary)
{
    const causal *model = self;
    transformer_describe(&model->body, vocabulary);
    vocabulary->takes = FEINT_TAKES_PAIRS;
}

static feint_status encode_in_prompt(const causal *model, tokenizer_input input,
                                     feint_encoded_text *made)
{
    const transformer *body = &model->body;
    input.before = buffer_text(&model->before);
    input.between = PROMPT_PAIR_SEPARATOR;
    input.after = buffer_text(&model->after);
    input.no_template = !model->format->has_template;
    input.plain_text = true;
    FEINT_TRY(tokenizer_encode(body->tokenizer, &input, made));
    if (made->count == 0 || (body->restricted && made->pieces[made->count - 1].sentence >= 0))
        return feint_fail(body->host, FEINT_BAD_INPUT,
                          "%s must go on after the text, with a word such as 'Answer:' whose piece "
                          "can decide",
                          model->prompt);
    return FEINT_OK;
}

/* The deciding piece keeps its own content whatever it attends to. So in a restricted model it is
 * no word of the text, but an end that is added; as it is where there would be no piece at all. */
static feint_status encode_for_head(causal *model, tokenizer_input input, feint_encoded_text *made)
{
    const transformer *body = &model->body;
    input.longest -= body->restricted;
    if (input.longest < 1)
        return feint_fail(body->host, FEINT_BAD_INPUT, "max_pieces leaves no room for a text");
    FEINT_TRY(tokenizer_encode(body->tokenizer, &input, made));
    if (made->count > 0 && !body->restricted)
        return FEINT_OK;
    if (!grow(model->pieces, model->piece_capacity, made->count + 1))
        return out_of_memory(body->host);
    for (int64_t i = 0; i < made->count; i++)
        model->pieces[i] = made->pieces[i];
    model->pieces[made->count++] = (feint_piece){.id = (int32_t)model->end_piece, .sentence = -1};
    made->pieces = model->pieces;
    return FEINT_OK;
}

static feint_status encode(void *self, const char *text, const char *second,
                           feint_encoded_text *made)
{
    causal *model = self;
    const tokenizer_input input = {
        .text = text, .second = second, .longest = transformer_longest(&model->body)};
    return model->prompt ? encode_in_prompt(model, input, made)
                         : encode_for_head(model, input, made);
}

/* ---- Computing ---- */

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    causal *model = self;
    transformer *body = &model->body;
    if (!model->prompt)
        return transformer_build(body, t, task);
    transformer_build_body(body, t);
    const bool is_tied =
        flag_of(body->config, (config_flag){"tie_word_embeddings", body->is->ties_words});
    model->next_words = is_tied ? body->words
                                : t->table(t, NEXT_WORD_TENSOR, body->shape.vocabulary,
                                           body->shape.hidden, FEINT_CONSTANT, 0);
    return FEINT_OK;
}

static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    const causal *model = self;
    if (!model->prompt)
        return transformer_classify(self, t, batch, result);
    feint_tensor *states = transformer_pool(&model->body, t, batch, &result->log_attention);
    result->logits = answers_logits(&model->answer_pieces, t, states, model->next_words);
    return FEINT_OK;
}

static void destroy(void *self)
{
    causal *model = self;
    transformer_free(&model->body);
    answers_free(&model->answer_pieces);
    buffer_free(&model->before);
    buffer_free(&model->after);
    free(model->pieces);
    if (model->chat_template)
        model->body.host->release_text(model->body.host, model->chat_template);
}

static const feint_classifier classifier = {.size = sizeof classifier,
                                            .build = build,
                                            .classify = classify,
                                            .head = transformer_head,
                                            .flags = FEINT_CLASSIFIER_CAUSAL};

static const feint_text_tokenizer text_tokenizer = {.size = sizeof text_tokenizer,
                                                    .describe = describe,
                                                    .encode = encode,
                                                    .spell = transformer_spell};

static const feint_pretrained pretrained = {
    .size = sizeof pretrained,
    .needed_files = (const char *const[]){CONFIG_FILE, NULL},
    .optional_files =
        (const char *const[]){"tokenizer.json", "tokenizer_config.json", CHAT_TEMPLATE_FILE, NULL},
    .open = open_folder,
    .labels = labels,
    .stored_name = transformer_stored_name,
    .save = save,
    .model_types = language_model_types,
};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(causal),
    .kind = "model",
    .name = "causal",
    .summary = "Classifies a text with a pretrained language model of the GPT-2 or Llama family, "
               "through a head or by its answer to a prompt.",
    .options = FEINT_OPTIONS(
        FEINT_PATH(causal, prompt,
                   "A file that holds {text}. The model then has no head, and classifies by the "
                   "word that it would say next.",
                   .flags = FEINT_OPTION_KEPT),
        FEINT_LIST(causal, answers, NULL,
                   "The words that answer the prompt, which are the classes."),
        FEINT_CHOICE(causal, chat, NULL, CHAT_CHOICES,
                     "The chat format in which the prompt is sent. Unset, it follows from the "
                     "checkpoint's chat template."),
        FEINT_OPTION(transformer, restricted, .name = "restrict", .type = FEINT_TYPE_FLAG,
                     .help = "Whether every piece but the last attends only to its own set, marked "
                             "or unmarked. It is true for a new head; else it is false, unless "
                             "the model was trained so."),
        TRANSFORMER_HEAD_OPTIONS,
        FEINT_INTEGER(transformer, max_pieces, "0", 0, 65536,
                      "Longer inputs are cut to this many pieces, from the text and never from the "
                      "prompt. 0 is the checkpoint's own limit."),
        FEINT_REAL(transformer, hidden_dropout, "0", 0, 0.99,
                   "The dropout rate on the embeddings and on each sublayer's output.",
                   .flags = FEINT_OPTION_TRAINING),
        FEINT_REAL(transformer, attention_dropout, "0", 0, 0.99,
                   "The dropout rate on attention weights.", .flags = FEINT_OPTION_TRAINING)),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier),
                                   FEINT_INTERFACE(FEINT_TEXT_TOKENIZER, &text_tokenizer),
                                   FEINT_INTERFACE(FEINT_PRETRAINED, &pretrained)),
    .defaults = "model.from = distilbert/distilgpt2\n"
                "optimizer.learning_rate = 5e-5\n"
                "selector.plugin = least-attention\n"
                "train.epochs = 3\n"
                "train.batch_size = 16\n"
                "train.shuffle = true\n",
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
