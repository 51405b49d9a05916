/* The parameters, under the names of a `transformers` sequence classifier, and the other names
 * under which checkpoints store them. */
#include "pretrained/transformer.h"

typedef struct name {
    char text[LONGEST_NAME];
} name;

FEINT_PRINTF(1, 2) static name named(const char *format, ...)
{
    name result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static name weight_of(const char *layer)
{
    return named("%s.weight", layer);
}

static name in_layer(const transformer *model, int64_t layer, const char *part)
{
    return named("%s.%lld.%s", model->is->tensor->layers, (long long)layer, part);
}

/* ---- Declaring. Parameters that the checkpoint supplies start constant, without random draws.
 * Checkpoints of training depend on their order ---- */

static feint_tensor *declare_bias(const transformer *model, const feint_tape *t, const char *layer,
                                  config_flag exists, int64_t width)
{
    if (!flag_of(model->config, exists))
        return NULL;
    return t->vector(t, named("%s.bias", layer).text, width, FEINT_CONSTANT, 0);
}

static projection declare_stored(const transformer *model, const feint_tape *t, name layer,
                                 config_flag has_bias, int64_t inputs, int64_t outputs)
{
    const bool turned = model->is->stores_transposed;
    projection made = {.outputs = outputs};
    made.whole.weight = t->matrix(t, weight_of(layer.text).text, turned ? inputs : outputs,
                                  turned ? outputs : inputs, FEINT_CONSTANT, 0);
    made.whole.bias = declare_bias(model, t, layer.text, has_bias, outputs);
    return made;
}

static dense declare_fresh(const transformer *model, const feint_tape *t, const char *layer,
                           config_flag has_bias, int64_t outputs)
{
    dense made;
    made.weight =
        t->matrix(t, weight_of(layer).text, outputs, model->shape.hidden, FEINT_NORMAL, 0.02);
    made.bias = declare_bias(model, t, layer, has_bias, outputs);
    return made;
}

/* `layer` may be NULL. */
static norm declare_norm(const transformer *model, const feint_tape *t, const char *layer)
{
    norm made = {0};
    if (layer) {
        made.gain = t->vector(t, weight_of(layer).text, model->shape.hidden, FEINT_CONSTANT, 1);
        made.bias = declare_bias(model, t, layer, model->is->bias.norm, model->shape.hidden);
    }
    return made;
}

/* Takes the first outputs of a stored layer, and leaves it the rest. */
static projection split_off(projection *from, int64_t outputs)
{
    const projection part = {from->whole, from->first, outputs};
    from->first += outputs;
    from->outputs -= outputs;
    return part;
}

static void declare_attention(const transformer *model, const feint_tape *t, int64_t at)
{
    const architecture *is = model->is;
    const family_tensors *tensor = is->tensor;
    const shape *size = &model->shape;
    const int64_t hidden = size->hidden, wide = size->heads * size->head_width;
    const int64_t narrow = size->key_heads * size->head_width;
    const name query = in_layer(model, at, tensor->query);
    block *layer = &model->blocks[at];
    if (tensor->key) {
        layer->query = declare_stored(model, t, query, is->bias.query, hidden, wide);
        layer->key = declare_stored(model, t, in_layer(model, at, tensor->key), is->bias.query,
                                    hidden, narrow);
        layer->value = declare_stored(model, t, in_layer(model, at, tensor->value), is->bias.query,
                                      hidden, narrow);
    } else {
        layer->value = declare_stored(model, t, query, is->bias.query, hidden, wide + 2 * narrow);
        layer->query = split_off(&layer->value, wide);
        layer->key = split_off(&layer->value, narrow);
    }
    layer->mixed =
        declare_stored(model, t, in_layer(model, at, tensor->mixed), is->bias.mixed, wide, hidden);
    if (at > 0 || !is->skips_first_norm)
        layer->attention_norm =
            declare_norm(model, t, in_layer(model, at, tensor->attention_norm).text);
}

static void declare_feed_forward(const transformer *model, const feint_tape *t, int64_t at)
{
    const architecture *is = model->is;
    const family_tensors *tensor = is->tensor;
    const int64_t hidden = model->shape.hidden, inner = model->shape.inner;
    block *layer = &model->blocks[at];
    layer->widen = declare_stored(model, t, in_layer(model, at, tensor->widen), is->bias.feed,
                                  hidden, is->fuses_gate ? 2 * inner : inner);
    if (is->fuses_gate)
        layer->gate = split_off(&layer->widen, inner);
    else if (tensor->gate)
        layer->gate = declare_stored(model, t, in_layer(model, at, tensor->gate), is->bias.feed,
                                     hidden, inner);
    layer->narrow =
        declare_stored(model, t, in_layer(model, at, tensor->narrow), is->bias.feed, inner, hidden);
    layer->feed_norm = declare_norm(model, t, in_layer(model, at, tensor->feed_norm).text);
}

void transformer_build_body(transformer *model, const feint_tape *t)
{
    const family_tensors *tensor = model->is->tensor;
    const shape *size = &model->shape;
    model->words = t->table(t, weight_of(tensor->words).text, size->vocabulary, size->hidden,
                            FEINT_CONSTANT, 0);
    if (tensor->positions)
        model->positions = t->matrix(t, weight_of(tensor->positions).text, size->positions,
                                     size->hidden, FEINT_CONSTANT, 0);
    if (tensor->segments)
        model->segments = t->matrix(t, weight_of(tensor->segments).text, size->segments,
                                    size->hidden, FEINT_CONSTANT, 0);
    model->embedding_norm = declare_norm(model, t, tensor->embedding_norm);
    for (int64_t layer = 0; layer < size->layers; layer++) {
        declare_attention(model, t, layer);
        declare_feed_forward(model, t, layer);
    }
    model->final_norm = declare_norm(model, t, tensor->final_norm);
}

feint_status transformer_build(void *self, const feint_tape *t, const feint_task *task)
{
    transformer *model = self;
    const architecture *is = model->is;
    if (model->head == HEAD_LOGIT && task->outputs != 2)
        return feint_fail(model->host, FEINT_BAD_INPUT,
                          "model.head = logit tells two classes apart, and the data has %lld",
                          (long long)task->outputs);
    transformer_build_body(model, t);
    if (is->tensor->pooler)
        model->pooler =
            declare_fresh(model, t, is->tensor->pooler, is->bias.pooler, model->shape.hidden);
    model->pooler_norm = declare_norm(model, t, is->tensor->pooler_norm);
    model->classifier = declare_fresh(model, t, is->tensor->head, is->bias.head,
                                      model->head == HEAD_LOGIT ? 1 : task->outputs);
    return FEINT_OK;
}

/* ---- Finding ---- */

/* `start` may be NULL. */
static bool starts_with(const char *text, const char *start)
{
    return start && strncmp(text, start, strlen(start)) == 0;
}

/* The first BERT checkpoints call a layer norm's parameters gamma and beta. */
static name older_form(const char *parameter)
{
    const char *layer = strstr(parameter, "LayerNorm.");
    if (!layer)
        return named("%s", parameter);
    return named("%.*sLayerNorm.%s", (int)(layer - parameter), parameter,
                 equal(layer, "LayerNorm.weight") ? "gamma" : "beta");
}

/* The rows of a parameter's stored tensor, whose name it leaves in `stored_name`; or -1. */
static int64_t find_stored(transformer *model, const feint_folder *folder, const char *parameter)
{
    const char *prefix = model->is->tensor->prefix;
    const char *bare = parameter + (starts_with(parameter, prefix) ? strlen(prefix) : 0);
    name forms[] = {named("%s", parameter), named("%s", bare), older_form(parameter),
                    older_form(bare)};
    for (size_t form = 0; form < sizeof forms / sizeof *forms; form++) {
        int64_t rows = folder->stored_rows(folder, forms[form].text);
        if (rows >= 0) {
            memcpy(model->stored_name, forms[form].text, sizeof model->stored_name);
            return rows;
        }
    }
    return -1;
}

static bool starts_fresh(transformer *model, const feint_folder *folder, const char *parameter)
{
    const family_tensors *tensor = model->is->tensor;
    if (model->labels)
        return false;
    if (starts_with(parameter, tensor->pooler) || starts_with(parameter, tensor->pooler_norm))
        return find_stored(model, folder, weight_of(tensor->pooler).text) < 0 &&
               find_stored(model, folder, named("%s.bias", tensor->pooler).text) < 0;
    return starts_with(parameter, tensor->head);
}

const char *transformer_stored_name(void *self, const feint_folder *folder, const char *parameter)
{
    transformer *model = self;
    if (starts_fresh(model, folder, parameter))
        return NULL;
    /* For a missing tensor, the host's refusal then gives the usual name. */
    return find_stored(model, folder, parameter) >= 0 ? model->stored_name : parameter;
}

/* ---- Checking config.json against the tensors, before its sizes are allocated ---- */

/* `layer` may be NULL. The tensor must have `size` rows for each of its `parts`. */
static feint_status check_rows(transformer *model, const feint_folder *folder, const char *layer,
                               int64_t parts, const char *key, int64_t size)
{
    if (!layer)
        return FEINT_OK;
    const int64_t rows = find_stored(model, folder, weight_of(layer).text);
    if (rows < 0)
        return feint_fail(model->host, FEINT_BAD_INPUT, "%s: the weights have no tensor %s",
                          folder->path, weight_of(layer).text);
    if (rows != parts * size)
        return bad_config(model, folder, "%s is %lld, but the tensor %s has %lld rows", key,
                          (long long)size, model->stored_name, (long long)rows);
    return FEINT_OK;
}

feint_status transformer_check_sizes(transformer *model, const feint_folder *folder)
{
    const architecture *is = model->is;
    const family_tensors *tensor = is->tensor;
    const family_keys *key = is->key;
    const shape *size = &model->shape;
    FEINT_TRY(check_rows(model, folder, tensor->words, 1, "vocab_size", size->vocabulary));
    FEINT_TRY(check_rows(model, folder, tensor->positions, 1, key->positions, size->positions));
    FEINT_TRY(check_rows(model, folder, tensor->embedding_norm, 1, key->hidden, size->hidden));
    FEINT_TRY(check_rows(model, folder, tensor->final_norm, 1, key->hidden, size->hidden));
    FEINT_TRY(check_rows(model, folder, tensor->segments, 1, key->segments, size->segments));

    const char *inner = is->stores_transposed ? tensor->narrow : tensor->widen;
    for (int64_t layer = 0; layer < size->layers; layer++)
        FEINT_TRY(check_rows(model, folder, in_layer(model, layer, inner).text,
                             is->fuses_gate ? 2 : 1, key->inner, size->inner));
    if (find_stored(model, folder, weight_of(in_layer(model, size->layers, inner).text).text) >= 0)
        return bad_config(model, folder, "%s is %lld, but the weights have a further layer: %s",
                          key->layers, (long long)size->layers, model->stored_name);
    return FEINT_OK;
}
