#include "model/model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/machine.h"
#include "model/kind.h"
#include "model/outside.h"
#include "model/subwords.h"

/* The host's side of a feint_folder. */
typedef struct host_folder {
    feint_folder table;
    const safetensors *weights;
} host_folder;

static int64_t stored_rows(const feint_folder *folder, const char *tensor)
{
    return safetensors_rows(((const host_folder *)folder)->weights, tensor);
}

static feint_status write_in_folder(const feint_folder *folder, const char *name, const void *bytes,
                                    int64_t length)
{
    char *path = path_join(folder->path, path_name(name));
    const feint_status status = write_file(path, bytes, (size_t)length);
    free(path);
    return status;
}

static host_folder folder_of(const model *m, const char *path)
{
    return (host_folder){{sizeof(feint_folder), 0, path, stored_rows, write_in_folder}, &m->origin};
}

static feint_status adopt_trained_labels(model *m, const char *folder)
{
    const char *const *labels;
    ASK(m->stage, labels = m->pretrained->labels(m->stage->self));
    for (int64_t i = 0; labels && labels[i]; i++)
        if (names_add(&m->lexicon.labels, labels[i]) < i)
            return fail(FEINT_BAD_INPUT, "%s: two classes are called '%s'", folder, labels[i]);
    m->lexicon.takes_class_numbers = m->lexicon.labels.list.count > 0;
    return FEINT_OK;
}

/* Takes what the folder has of the lexicon. */
static feint_status open_origin(model *m, const char *folder, bool is_own)
{
    const host_folder files = folder_of(m, folder);
    FEINT_TRY(safetensors_open_folder(folder, &m->origin));
    if (m->pretrained)
        FEINT_TRY(CALL(m->stage, m->pretrained->open(m->stage->self, &files.table)));
    return m->pretrained && !is_own ? adopt_trained_labels(m, folder)
                                    : lexicon_load(&m->lexicon, folder);
}

feint_status model_describe_input(model *m, feint_vocabulary whole_words, const char *origin)
{
    m->input = whole_words;
    m->input.size = sizeof m->input;
    m->input.pieces = m->lexicon.words.list.count;
    m->input.longest = INT32_MAX;
    if (m->tokenizer)
        ASK(m->stage, m->tokenizer->describe(m->stage->self, &m->input));
    if (m->text_tokenizer) {
        ASK(m->stage, m->text_tokenizer->describe(m->stage->self, &m->input));
        m->input.first = m->input.last = -1;
    }
    if (m->text_tokenizer &&
        (m->generator || m->input.takes & ~(uint64_t)(FEINT_TAKES_PAIRS | FEINT_TAKES_WORDS)))
        return fail(FEINT_BAD_INPUT,
                    "the model '%s' has a text tokenizer, which must be a classifier's and take "
                    "only what this version knows",
                    m->stage->plugin->about->name);
    if (m->input.pieces < 1)
        return fail(FEINT_BAD_INPUT, "%s holds no vocabulary for the model '%s'", origin,
                    m->stage->plugin->about->name);
    return FEINT_OK;
}

feint_status model_build(model *m,
                         feint_status (*build)(void *, const feint_tape *, const feint_task *),
                         int64_t outputs)
{
    const feint_task task = {.size = sizeof task,
                             .vocabulary = m->input.pieces,
                             .outputs = outputs,
                             .joint_vocabulary = subwords_are_joint(m)};
    const feint_status status =
        TAPE_CALL(m->tape, m->stage, build(m->stage->self, &m->tape->table, &task));
    return status == FEINT_OK ? status : FEINT_BAD_INPUT;
}

feint_status model_expect(const model *m, const char *what, const feint_tensor *x, int64_t rows,
                          int64_t columns)
{
    const char *name = m->stage->plugin->about->name;
    if (!x || x->view.type != FEINT_F32)
        return fail(FEINT_FAILED, "the model '%s' gave no %s", name, what);
    if (columns == ANY_COLUMNS)
        columns = MAX(x->view.columns, 1);
    if (x->view.rows != rows || x->view.columns != columns)
        return fail(FEINT_FAILED,
                    "the model '%s' gave %s of [%" PRId64 ", %" PRId64 "], not [%" PRId64
                    ", %" PRId64 "]",
                    name, what, x->view.rows, x->view.columns, rows, columns);
    return FEINT_OK;
}

named_view stored_parameter(const parameter *weights)
{
    return (named_view){weights->name, &weights->tensor.view, weights->shape == FEINT_VECTOR};
}

static named_view in_origin(const model *m, int64_t index)
{
    named_view stored = stored_parameter(m->tape->parameters.list.items[index]);
    stored.name = m->origin_names[index];
    return stored;
}

static feint_status match_origin(model *m, const char *folder, bool is_own)
{
    const host_folder files = folder_of(m, folder);
    const int64_t count = m->tape->parameters.list.count;
    m->origin_names = pool_zeroed(&m->memory, count, sizeof *m->origin_names);
    for (int64_t i = 0; folder && i < count; i++) {
        const char *name = m->tape->parameters.list.items[i]->name;
        if (m->pretrained && !is_own)
            ASK(m->stage, name = m->pretrained->stored_name(m->stage->self, &files.table, name));
        if (name) {
            m->origin_names[i] = pool_text(&m->memory, name, strlen(name));
            FEINT_TRY(safetensors_check(&m->origin, in_origin(m, i)));
        }
    }
    return FEINT_OK;
}

static feint_status declare(model *m, const section *tokenizer, const char *folder,
                            const dataset *data)
{
    if (folder)
        FEINT_TRY(open_origin(m, folder, !data));
    FEINT_TRY(subwords_open(m, tokenizer, folder, data));
    FEINT_TRY(m->kind->build(m, data, folder ? folder : "the data"));
    return match_origin(m, folder, !data);
}

feint_status model_declare(stage *instance, const char *folder, const dataset *data, model **made)
{
    return model_declare_tokenized(instance, NULL, folder, data, made);
}

feint_status model_declare_tokenized(stage *instance, const section *tokenizer, const char *folder,
                                     const dataset *data, model **made)
{
    model *m = allocate(1, sizeof *m);
    m->stage = instance;
    m->audit_scale = 1;
    m->classifier = plugin_interface(instance->plugin, FEINT_CLASSIFIER);
    m->generator = plugin_interface(instance->plugin, FEINT_GENERATOR);
    m->text_tokenizer = plugin_interface(instance->plugin, FEINT_TEXT_TOKENIZER);
    m->tokenizer = m->text_tokenizer ? NULL : plugin_interface(instance->plugin, FEINT_TOKENIZER);
    m->pretrained = plugin_interface(instance->plugin, FEINT_PRETRAINED);
    outside_open(m);
    m->kind = m->generator ? &generator_kind : m->outside ? &outside_kind : &classifier_kind;
    m->tape = tape_new();
    const feint_status status = declare(m, tokenizer, folder, data);
    if (status != FEINT_OK)
        model_free(m);
    *made = status == FEINT_OK ? m : NULL;
    return status;
}

/* The system would grant the memory, and kill the process as it is filled. A device refuses it. */
static feint_status check_fits(const model *m)
{
    const double bytes = (double)parameters_count_elements(m->tape) * sizeof(float);
    const double limit = (double)MIN(usable_memory(), usable_address_space());
    if (bytes <= limit)
        return FEINT_OK;
    return fail(
        FEINT_BAD_INPUT,
        "the model's weights take %.1f GB as 32-bit floats, and there are %.1f GB of memory; "
        "use a smaller model, or serve this one and audit it by its URL",
        bytes / 1e9, limit / 1e9);
}

static feint_status take_from_origin(model *m, int64_t index)
{
    file_place place;
    if (safetensors_locate(&m->origin, m->origin_names[index], &place) &&
        parameter_map(m->tape, m->tape->parameters.list.items[index], place))
        return FEINT_OK;
    return safetensors_read(&m->origin, in_origin(m, index), m->tape->device);
}

feint_status model_materialise(model *m, const device *on, const ranks *team)
{
    if (m->outside && team->world->ranks > 1)
        return fail(FEINT_BAD_INPUT, "the model '%s' runs outside, so it takes one rank",
                    m->stage->plugin->about->name);
    if (on->host_memory)
        FEINT_TRY(check_fits(m));
    FEINT_TRY(tape_attach(m->tape, on, team));
    for (int64_t i = 0; i < m->tape->parameters.list.count; i++)
        FEINT_TRY(m->origin_names[i]
                      ? take_from_origin(m, i)
                      : parameter_initialise(m->tape, m->tape->parameters.list.items[i],
                                             m->stage->host.seed));
    safetensors_close(&m->origin);
    parameters_touch(m->tape);
    return FEINT_OK;
}

void model_free(model *m)
{
    if (!m)
        return;
    outside_close(m);
    subwords_close(m);
    tape_free(m->tape);
    safetensors_close(&m->origin);
    lexicon_free(&m->lexicon);
    pool_free(&m->memory);
    free(m);
}

int64_t model_classes(const model *m)
{
    return m->lexicon.labels.list.count;
}

bool model_has_pieces(const model *m)
{
    return m->tokenizer || m->text_tokenizer;
}

const char *model_spell(const model *m, int64_t piece)
{
    const char *text;
    ASK(m->stage, text = (m->tokenizer ? m->tokenizer->spell
                                       : m->text_tokenizer->spell)(m->stage->self, piece));
    return text;
}

json_t *model_label_json(const model *m, int64_t class_number)
{
    return class_number < 0 ? json_null()
                            : json_any_text(m->lexicon.labels.list.items[class_number]);
}

feint_status model_save_description(model *m, const char *folder)
{
    FEINT_TRY(lexicon_save(&m->lexicon, folder));
    if (!m->pretrained)
        return FEINT_OK;
    const char **labels = pool_zeroed(&m->memory, model_classes(m) + 1, sizeof *labels);
    for (int64_t i = 0; i < model_classes(m); i++)
        labels[i] = m->lexicon.labels.list.items[i];
    const host_folder files = folder_of(m, folder);
    return CALL(m->stage, m->pretrained->save(m->stage->self, &files.table, labels));
}

feint_status model_save_weights(const model *m, const char *path)
{
    const int64_t count = m->tape->parameters.list.count;
    named_view *tensors = allocate(count, sizeof *tensors);
    for (int64_t i = 0; i < count; i++)
        tensors[i] = stored_parameter(m->tape->parameters.list.items[i]);
    /* `transformers` asks for the first of these. */
    json_t *notes = json_pack("{ssss}", "format", "pt", "feint_format", "1");
    const feint_status status = safetensors_write(path, tensors, count, notes, m->tape->device);
    json_decref(notes);
    free(tensors);
    return status;
}

feint_status model_load_weights(model *m, const char *path)
{
    FEINT_TRY(parameters_unmap(m->tape));
    safetensors file;
    FEINT_TRY(safetensors_open(path, &file));
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < m->tape->parameters.list.count && status == FEINT_OK; i++)
        status = safetensors_read(&file, stored_parameter(m->tape->parameters.list.items[i]),
                                  m->tape->device);
    safetensors_close(&file);
    parameters_touch(m->tape);
    return status;
}
