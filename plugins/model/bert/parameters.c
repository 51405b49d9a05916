/* The parameters, under the names of a `transformers` sequence classifier, and the other names
 * under which checkpoints store them. */
#include <stdlib.h>
#include <string.h>

#include "bert.h"
#include "support/grow.h"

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

static name in_encoder(const bert *model, const char *part)
{
    return named("%s%s", model->family->prefix, part);
}

static name in_layer(const bert *model, int64_t layer, const char *part)
{
    return named("%s.%lld.%s", model->family->tensor.layers, (long long)layer, part);
}

/* ---- Declaring. Parameters that the checkpoint supplies start at 0, without random draws ---- */

static dense declare_stored(const feint_tape *t, name layer, int64_t inputs, int64_t outputs)
{
    return declare_dense(t, layer.text, inputs, outputs, (initial){FEINT_CONSTANT, 0, 0});
}

static norm declare_norm(const feint_tape *t, name layer, int64_t width)
{
    norm result;
    result.gain = t->vector(t, named("%s.weight", layer.text).text, width, FEINT_CONSTANT, 0);
    result.bias = t->vector(t, named("%s.bias", layer.text).text, width, FEINT_CONSTANT, 0);
    return result;
}

static void declare_embeddings(bert *model, const feint_tape *t)
{
    const shape *size = &model->shape;
    model->words = t->table(t, in_encoder(model, WORDS_TENSOR).text, size->vocabulary, size->hidden,
                            FEINT_CONSTANT, 0);
    model->positions = t->matrix(t, in_encoder(model, POSITIONS_TENSOR).text, size->positions,
                                 size->hidden, FEINT_CONSTANT, 0);
    if (size->segments)
        model->segments = t->matrix(t, in_encoder(model, SEGMENTS_TENSOR).text, size->segments,
                                    size->hidden, FEINT_CONSTANT, 0);
    model->embedding_norm = declare_norm(t, in_encoder(model, EMBEDDING_NORM), size->hidden);
}

static void declare_layer(bert *model, const feint_tape *t, int64_t at)
{
    const family *names = model->family;
    int64_t hidden = model->shape.hidden;
    int64_t inner = model->shape.inner;
    encoder_layer *layer = &model->layers[at];
    layer->query = declare_stored(t, in_layer(model, at, names->tensor.query), hidden, hidden);
    layer->key = declare_stored(t, in_layer(model, at, names->tensor.key), hidden, hidden);
    layer->value = declare_stored(t, in_layer(model, at, names->tensor.value), hidden, hidden);
    layer->mixed = declare_stored(t, in_layer(model, at, names->tensor.mixed), hidden, hidden);
    layer->mixed_norm = declare_norm(t, in_layer(model, at, names->tensor.mixed_norm), hidden);
    layer->widen = declare_stored(t, in_layer(model, at, names->tensor.widen), hidden, inner);
    layer->narrow = declare_stored(t, in_layer(model, at, names->tensor.narrow), inner, hidden);
    layer->output_norm = declare_norm(t, in_layer(model, at, names->tensor.output_norm), hidden);
}

feint_status bert_build(void *self, const feint_tape *t, const feint_task *task)
{
    bert *model = self;
    model->layers = calloc(model->shape.layers, sizeof *model->layers);
    if (!model->layers)
        return out_of_memory(model->host);

    declare_embeddings(model, t);
    for (int64_t layer = 0; layer < model->shape.layers; layer++)
        declare_layer(model, t, layer);
    int64_t hidden = model->shape.hidden;
    initial fresh = normal_with(0.02);
    model->pooler = declare_dense(t, model->family->tensor.pooler, hidden, hidden, fresh);
    model->head = declare_dense(t, HEAD, hidden, task->outputs, fresh);
    return FEINT_OK;
}

/* ---- Finding ---- */

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The first BERT checkpoints call a layer norm's parameters gamma and beta. */
static name older_form(const char *parameter)
{
    const char *layer = strstr(parameter, "LayerNorm.");
    if (!layer)
        return named("%s", parameter);
    return named("%.*sLayerNorm.%s", (int)(layer - parameter), parameter,
                 strcmp(layer, "LayerNorm.weight") == 0 ? "gamma" : "beta");
}

/* The rows of a parameter's stored tensor, whose name it leaves in `stored_name`; or -1. */
static int64_t find_stored(bert *model, const feint_folder *folder, const char *parameter)
{
    const char *prefix = model->family->prefix;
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

static bool starts_fresh(bert *model, const feint_folder *folder, const char *parameter)
{
    const char *pooler = model->family->tensor.pooler;
    if (model->labels)
        return false;
    if (starts_with(parameter, pooler))
        return find_stored(model, folder, named("%s.weight", pooler).text) < 0 &&
               find_stored(model, folder, named("%s.bias", pooler).text) < 0;
    return starts_with(parameter, HEAD);
}

const char *bert_stored_name(void *self, const feint_folder *folder, const char *parameter)
{
    bert *model = self;
    if (starts_fresh(model, folder, parameter))
        return NULL;
    /* For a missing tensor, the host's refusal then gives the usual name. */
    return find_stored(model, folder, parameter) >= 0 ? model->stored_name : parameter;
}

/* ---- Checking config.json against the tensors, before its sizes are allocated ---- */

static feint_status check_rows(bert *model, const feint_folder *folder, name parameter,
                               const char *key, int64_t size)
{
    int64_t rows = find_stored(model, folder, parameter.text);
    if (rows < 0)
        return feint_fail(model->host, FEINT_BAD_INPUT, "%s: the weights have no tensor %s",
                          folder->path, parameter.text);
    if (rows != size)
        return bad_config(model, folder, "%s is %lld, but the tensor %s has %lld rows", key,
                          (long long)size, model->stored_name, (long long)rows);
    return FEINT_OK;
}

feint_status bert_check_sizes(bert *model, const feint_folder *folder)
{
    const family *names = model->family;
    const shape *size = &model->shape;
    name widen = named("%s.weight", names->tensor.widen);
    FEINT_TRY(
        check_rows(model, folder, in_encoder(model, WORDS_TENSOR), "vocab_size", size->vocabulary));
    FEINT_TRY(check_rows(model, folder, in_encoder(model, POSITIONS_TENSOR),
                         "max_position_embeddings", size->positions));
    FEINT_TRY(check_rows(model, folder, in_encoder(model, EMBEDDING_NORM ".weight"),
                         names->key.hidden, size->hidden));
    if (size->segments)
        FEINT_TRY(check_rows(model, folder, in_encoder(model, SEGMENTS_TENSOR), names->key.segments,
                             size->segments));
    for (int64_t layer = 0; layer < size->layers; layer++)
        FEINT_TRY(check_rows(model, folder, in_layer(model, layer, widen.text), names->key.inner,
                             size->inner));
    if (find_stored(model, folder, in_layer(model, size->layers, widen.text).text) >= 0)
        return bad_config(model, folder, "%s is %lld, but the weights have a further layer: %s",
                          names->key.layers, (long long)size->layers, model->stored_name);
    return FEINT_OK;
}
