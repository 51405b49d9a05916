/* Opening a checkpoint's folder: its shape from config.json, and its tokenizer. */
#include <stdlib.h>

#include "pretrained/transformer.h"
#include "support/buffer.h"

enum { LARGEST_SIZE = 1 << 24 };

static feint_status read_config(transformer *model, const feint_folder *folder)
{
    const feint_host *host = model->host;
    buffer path = {0};
    char *text;
    int64_t length;
    buffer_format(&path, "%s/" CONFIG_FILE, folder->path);
    const feint_status status =
        path.failed ? out_of_memory(host) : host->read_text(host, path.bytes, &text, &length);
    buffer_free(&path);
    FEINT_TRY(status);

    json_error_t error;
    model->config = json_loadb(text, length, 0, &error);
    host->release_text(host, text);
    if (!model->config)
        return feint_fail(host, FEINT_BAD_INPUT, "%s/" CONFIG_FILE ":%d: %s", folder->path,
                          error.line, error.text);
    return json_is_object(model->config)
               ? FEINT_OK
               : bad_config(model, folder, "expected a JSON %s", "object");
}

static feint_status find_family(transformer *model, const feint_folder *folder,
                                const family *families)
{
    const char *type = text_or(model->config, "model_type", families[0].model_type);
    for (const family *each = families; each->model_type; each++) {
        if (equal(type, each->model_type)) {
            model->family = each;
            model->is = each->is;
            return FEINT_OK;
        }
    }
    return bad_config(model, folder, "the architecture '%s' is not supported by this plugin", type);
}

/* Settings with which `transformers` would compute something else than this library does. */
static feint_status refuse_variants(const transformer *model, const feint_folder *folder)
{
    static const config_flag fixed[] = {{"add_cross_attention", false},
                                        {"scale_attn_weights", true},
                                        {"scale_attn_by_inverse_layer_idx", false},
                                        {"rope_interleaved", false}};
    const json_t *config = model->config;
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        if (flag_of(config, fixed[i]) != fixed[i].usual)
            return bad_config(model, folder, "%s = %s is not supported" WAY_ROUND, fixed[i].key,
                              fixed[i].usual ? "false" : "true");
    if (!model->is->is_causal && json_is_true(member(config, "is_decoder")))
        return bad_config(model, folder, "%s is set, and only encoders are supported",
                          "is_decoder");
    if (member(config, "quantization_config"))
        return bad_config(model, folder, "%s weights are not supported" WAY_ROUND, "quantised");
    const char *positions = text_or(config, "position_embedding_type", "absolute");
    if (!equal(positions, "absolute"))
        return bad_config(model, folder,
                          "the position_embedding_type '%s' is not supported; absolute is",
                          positions);
    return FEINT_OK;
}

static feint_status read_activation(const transformer *model, const feint_folder *folder,
                                    const char *key, const char *usual, int32_t *function)
{
    static const struct {
        const char *name;
        int32_t function;
    } known[] = {{"gelu", FEINT_GELU},          {"relu", FEINT_RELU},
                 {"gelu_new", FEINT_GELU_TANH}, {"gelu_pytorch_tanh", FEINT_GELU_TANH},
                 {"silu", FEINT_SILU},          {"swish", FEINT_SILU},
                 {"tanh", FEINT_TANH}};
    const char *name = text_or(model->config, key, usual);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        *function = known[i].function;
        if (equal(name, known[i].name))
            return FEINT_OK;
    }
    return bad_config(model, folder, "the activation '%s' is not supported" WAY_ROUND, name);
}

/* A key that is NULL or missing leaves `*size` at its default, if that is at least `least`. */
static feint_status read_size(const transformer *model, const feint_folder *folder, const char *key,
                              int least, int64_t *size)
{
    if (member(model->config, key))
        *size = json_integer_value(member(model->config, key));
    if (key && (*size < least || *size > LARGEST_SIZE))
        return bad_config(model, folder, "%s must be a whole number from %d to %d", key, least,
                          LARGEST_SIZE);
    return FEINT_OK;
}

static feint_status require_multiple(const transformer *model, const feint_folder *folder,
                                     const char *key, int64_t size, const char *unit_key,
                                     int64_t unit)
{
    if (size % unit == 0)
        return FEINT_OK;
    return bad_config(model, folder, "%s, %lld, is not a multiple of %s, %lld", key,
                      (long long)size, unit_key, (long long)unit);
}

static feint_status read_heads(transformer *model, const feint_folder *folder)
{
    const family_keys *key = model->is->key;
    shape *size = &model->shape;
    FEINT_TRY(read_size(model, folder, key->heads, 1, &size->heads));
    size->key_heads = size->heads;
    size->head_width = size->hidden / size->heads;
    FEINT_TRY(read_size(model, folder, key->key_heads, 1, &size->key_heads));
    FEINT_TRY(
        require_multiple(model, folder, key->heads, size->heads, key->key_heads, size->key_heads));
    if (key->key_heads && member(model->config, "head_dim"))
        return read_size(model, folder, "head_dim", 1, &size->head_width);
    return require_multiple(model, folder, key->hidden, size->hidden, key->heads, size->heads);
}

static feint_status read_shape(transformer *model, const feint_folder *folder)
{
    const architecture *is = model->is;
    const family_keys *key = is->key;
    shape *size = &model->shape;
    if (is->counts_from_padding) {
        int64_t padding = 1;
        FEINT_TRY(read_size(model, folder, "pad_token_id", 0, &padding));
        size->first_position = padding + 1;
    }
    FEINT_TRY(read_size(model, folder, "vocab_size", 1, &size->vocabulary));
    FEINT_TRY(
        read_size(model, folder, key->positions, 3 + (int)size->first_position, &size->positions));
    FEINT_TRY(read_size(model, folder, key->hidden, 1, &size->hidden));
    FEINT_TRY(read_size(model, folder, key->layers, 1, &size->layers));
    FEINT_TRY(read_heads(model, folder));
    size->inner = is->inner_per_hidden * size->hidden;
    FEINT_TRY(read_size(model, folder, key->inner, 1, &size->inner));
    FEINT_TRY(read_size(model, folder, key->segments, 1, &size->segments));

    size->epsilon = number_or(model->config, key->epsilon, is->epsilon);
    if (size->epsilon <= 0)
        return bad_config(model, folder, "%s must be a number above 0", key->epsilon);
    if (is->pooler_activation)
        FEINT_TRY(read_activation(model, folder, key->pooler_activation, is->pooler_activation,
                                  &size->pooler_activation));
    return read_activation(model, folder, key->activation, is->activation, &size->activation);
}

/* Leaves the window at 0 if no layer has one. */
static feint_status read_window(transformer *model, const feint_folder *folder)
{
    const json_t *config = model->config;
    const windows rule = model->family->windows;
    int64_t *window = &model->shape.window;
    if (rule == WINDOWS_BY_TURNS) {
        *window = 128;
        FEINT_TRY(read_size(model, folder, "local_attention", 1, window));
        *window = *window / 2 + 1;
    } else if (rule != NO_WINDOWS && !json_is_null(json_object_get(config, "sliding_window")) &&
               (rule == WINDOWS_EVERYWHERE || json_is_true(member(config, "use_sliding_window")))) {
        *window = 4096;
        FEINT_TRY(read_size(model, folder, "sliding_window", 1, window));
    }
    return FEINT_OK;
}

static feint_status place_windows(transformer *model, const feint_folder *folder)
{
    const windows rule = model->family->windows;
    const json_t *types = rule == WINDOWS_EVERYWHERE ? NULL : member(model->config, "layer_types");
    int64_t first = 28, period = 3;
    FEINT_TRY(read_size(model, folder, "max_window_layers", 0, &first));
    FEINT_TRY(read_size(model, folder, "global_attn_every_n_layers", 1, &period));
    for (int64_t i = 0; i < model->shape.layers && model->shape.window; i++) {
        const char *type = json_string_value(json_array_get(types, i));
        if (types && !(type && (equal(type, "sliding_attention") || equal(type, "full_attention"))))
            return bad_config(model, folder, "layer_types has no supported type for layer %lld",
                              (long long)i);
        const bool by_rule = rule == WINDOWS_BY_TURNS     ? i % period != 0
                             : rule == WINDOWS_FROM_LAYER ? i >= first
                                                          : true;
        model->blocks[i].has_window = type ? equal(type, "sliding_attention") : by_rule;
    }
    return FEINT_OK;
}

static feint_status open_tokenizer(transformer *model, const feint_folder *folder)
{
    FEINT_TRY(tokenizer_open(model->host, folder->path, &model->tokenizer));
    const long long pieces = tokenizer_size(model->tokenizer), vectors = model->shape.vocabulary;
    if (pieces > vectors)
        return bad_config(model, folder, "vocab_size is %lld, but the tokenizer has %lld pieces",
                          vectors, pieces);
    if (pieces < vectors && model->is->takes_words) /* the others pad theirs as a rule */
        feint_warn(model->host,
                   "%s: the tokenizer has %lld pieces for the model's %lld word vectors: it is cut "
                   "short, or the rest are padding",
                   folder->path, pieces, vectors);
    return FEINT_OK;
}

feint_status transformer_open(transformer *model, const feint_folder *folder,
                              const family *families)
{
    FEINT_TRY(read_config(model, folder));
    FEINT_TRY(find_family(model, folder, families));
    FEINT_TRY(refuse_variants(model, folder));
    FEINT_TRY(read_shape(model, folder));
    FEINT_TRY(transformer_check_sizes(model, folder));
    model->blocks = calloc(model->shape.layers, sizeof *model->blocks);
    if (!model->blocks)
        return out_of_memory(model->host);
    FEINT_TRY(read_window(model, folder));
    FEINT_TRY(place_windows(model, folder));
    for (int of_windows = 0; of_windows < 2 && !model->is->tensor->positions; of_windows++)
        FEINT_TRY(rotary_read(model, folder, of_windows));
    return open_tokenizer(model, folder);
}

int64_t transformer_longest(const transformer *model)
{
    const int64_t positions = model->shape.positions - model->shape.first_position;
    const int64_t asked =
        model->max_pieces ? model->max_pieces : tokenizer_longest(model->tokenizer);
    return asked > 0 && asked < positions ? asked : positions;
}

void transformer_free(void *self)
{
    transformer *model = self;
    json_decref(model->config);
    json_decref(model->label_names);
    tokenizer_free(model->tokenizer);
    free(model->rotary[0].frequencies);
    free(model->rotary[1].frequencies);
    free(model->labels);
    free(model->blocks);
}

void transformer_describe(const transformer *model, feint_vocabulary *vocabulary)
{
    vocabulary->pieces = tokenizer_size(model->tokenizer);
    vocabulary->unknown = tokenizer_unknown(model->tokenizer);
    vocabulary->longest = transformer_longest(model);
}

const char *transformer_spell(void *self, int64_t piece)
{
    const transformer *model = self;
    return tokenizer_spell(model->tokenizer, piece);
}
