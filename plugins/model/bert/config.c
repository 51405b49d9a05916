/* Opening a checkpoint's folder: its shape from config.json, and its tokenizer. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "bert.h"

enum { LARGEST_SIZE = 1 << 24 };

typedef struct path {
    char text[PATH_MAX + sizeof "/" TOKENIZER_FILE];
} path;

static path path_in(const feint_folder *folder, const char *name)
{
    path joined;
    (void)snprintf(joined.text, sizeof joined.text, "%s/%s", folder->path, name);
    return joined;
}

static feint_status read_object(const feint_host *host, const path *file, size_t flags,
                                json_t **object)
{
    char *text;
    int64_t length;
    json_error_t error;
    FEINT_TRY(host->read_text(host, file->text, &text, &length));
    *object = json_loadb(text, length, flags, &error);
    host->release_text(host, text);
    if (!*object)
        return feint_fail(host, FEINT_BAD_INPUT, "%s:%d: %s", file->text, error.line, error.text);
    if (!json_is_object(*object))
        return feint_fail(host, FEINT_BAD_INPUT, "%s: expected a JSON object", file->text);
    return FEINT_OK;
}

static feint_status read_architecture(bert *model, const feint_folder *folder)
{
    const char *type = text_or(model->config, "model_type", "bert");
    model->family = family_of(type);
    if (!model->family)
        return bad_config(model, folder,
                          "the architecture '%s' is not supported; bert and distilbert are", type);
    if (json_is_true(json_object_get(model->config, "is_decoder")))
        return bad_config(model, folder, "%s is set, and only encoders are supported",
                          "is_decoder");

    const char *positions = text_or(model->config, "position_embedding_type", "absolute");
    if (strcmp(positions, "absolute") != 0)
        return bad_config(model, folder,
                          "the position_embedding_type '%s' is not supported; absolute is",
                          positions);

    const char *activation = text_or(model->config, model->family->key.activation, "gelu");
    if (strcmp(activation, "gelu") == 0)
        model->shape.activation = FEINT_GELU;
    else if (strcmp(activation, "relu") == 0)
        model->shape.activation = FEINT_RELU;
    else
        return bad_config(model, folder, "the activation '%s' is not supported; gelu and relu are",
                          activation);
    return FEINT_OK;
}

static feint_status read_size(const bert *model, const feint_folder *folder, const char *key,
                              int least, int64_t *size)
{
    *size = json_integer_value(json_object_get(model->config, key));
    if (*size < least || *size > LARGEST_SIZE)
        return bad_config(model, folder, "%s must be a whole number from %d to %d", key, least,
                          LARGEST_SIZE);
    return FEINT_OK;
}

static feint_status read_shape(bert *model, const feint_folder *folder)
{
    const family *names = model->family;
    shape *size = &model->shape;
    FEINT_TRY(read_size(model, folder, "vocab_size", 1, &size->vocabulary));
    FEINT_TRY(read_size(model, folder, "max_position_embeddings", 3, &size->positions));
    FEINT_TRY(read_size(model, folder, names->key.hidden, 1, &size->hidden));
    FEINT_TRY(read_size(model, folder, names->key.layers, 1, &size->layers));
    FEINT_TRY(read_size(model, folder, names->key.heads, 1, &size->heads));
    FEINT_TRY(read_size(model, folder, names->key.inner, 1, &size->inner));
    if (names->key.segments)
        FEINT_TRY(read_size(model, folder, names->key.segments, 1, &size->segments));
    if (size->hidden % size->heads != 0)
        return bad_config(model, folder, "%s, %lld, is not a multiple of %s, %lld",
                          names->key.hidden, (long long)size->hidden, names->key.heads,
                          (long long)size->heads);

    const json_t *epsilon = json_object_get(model->config, "layer_norm_eps");
    size->epsilon = epsilon ? json_number_value(epsilon) : 1e-12;
    if (size->epsilon <= 0)
        return bad_config(model, folder, "%s must be a number above 0", "layer_norm_eps");
    return FEINT_OK;
}

static feint_status check_tokenizer_class(const bert *model, const path *file)
{
    static const char *const supported[] = {"BertTokenizer",       "BertTokenizerFast",
                                            "DistilBertTokenizer", "DistilBertTokenizerFast",
                                            "TokenizersBackend",   "PreTrainedTokenizerFast"};
    const char *usual = text_or(model->config, "tokenizer_class", supported[0]);
    const char *stated = text_or(model->tokenizer_config, "tokenizer_class", usual);
    for (size_t i = 0; i < sizeof supported / sizeof *supported; i++)
        if (strcmp(stated, supported[i]) == 0)
            return FEINT_OK;
    return feint_fail(model->host, FEINT_BAD_INPUT,
                      "%s: the tokenizer '%s' is not supported; BertTokenizer is", file->text,
                      stated);
}

static feint_status read_tokenizer(bert *model, const feint_folder *folder)
{
    path file = path_in(folder, TOKENIZER_FILE);
    if (access(file.text, F_OK) == 0) /* its "unlimited" length, 10^30, fits no integer */
        FEINT_TRY(
            read_object(model->host, &file, JSON_DECODE_INT_AS_REAL, &model->tokenizer_config));
    FEINT_TRY(check_tokenizer_class(model, &file));

    file = path_in(folder, VOCABULARY_FILE);
    FEINT_TRY(wordpiece_read(&model->tokenizer, model->host, file.text, model->tokenizer_config));
    if (model->tokenizer.count > model->shape.vocabulary)
        return bad_config(model, folder,
                          "vocab_size is %lld, but " VOCABULARY_FILE " has %lld lines",
                          (long long)model->shape.vocabulary, (long long)model->tokenizer.count);
    if (model->tokenizer.count < model->shape.vocabulary)
        feint_warn(model->host,
                   "%s has %lld lines for the model's %lld word vectors: it is cut short, or the "
                   "rest are padding or added tokens, which go unused",
                   file.text, (long long)model->tokenizer.count,
                   (long long)model->shape.vocabulary);
    return FEINT_OK;
}

feint_status bert_open(void *self, const feint_folder *folder)
{
    bert *model = self;
    path file = path_in(folder, CONFIG_FILE);
    FEINT_TRY(read_object(model->host, &file, 0, &model->config));
    FEINT_TRY(read_architecture(model, folder));
    FEINT_TRY(read_shape(model, folder));
    FEINT_TRY(bert_check_sizes(model, folder));
    FEINT_TRY(read_tokenizer(model, folder));
    return bert_open_head(model, folder);
}
