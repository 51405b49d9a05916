#include "data/load.h"

#include <feint/source.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "data/attribute_marks.h"
#include "data/line_reader.h"
#include "data/spans.h"
#include "data/swapper.h"
#include "fetch/datasets.h"
#include "pipeline/needs.h"

static feint_status apply_transforms(const config *run, const attribute_set *attributes,
                                     stage_context *context, dataset **data)
{
    for (const section *each = NULL; (each = config_next(run, "transform", each));) {
        stage *transform;
        mark_attributes(attributes, each, *data);
        FEINT_TRY(section_check_needs(each, dataset_offers(*data)));
        FEINT_TRY(section_open(each, context, &transform));
        swapper *swaps = NULL;
        feint_status status = lend_swaps(transform, run, &swaps);
        if (status == FEINT_OK)
            status = data_transform(transform, 0, data);
        stage_close(transform);
        swapper_free(swaps);
        FEINT_TRY(status);
    }
    mark_attributes(attributes, NULL, *data);
    return FEINT_OK;
}

static feint_status transform_all(const config *run, stage_context *context, dataset **data)
{
    attribute_set attributes = {0};
    feint_status status = attributes_read(run, &attributes);
    for (int64_t i = 0; i < attributes.count; i++)
        if (attributes.items[i].assumed_windows_1252)
            context_warn(context, ASSUMED_WINDOWS_1252, attributes.items[i].origin);
    if (status == FEINT_OK)
        status = apply_transforms(run, &attributes, context, data);
    attributes_free(&attributes);
    return status;
}

/* Figures from other files than the published ones must not be mistaken for the paper's. */
static feint_status remark_on_stand_in(const char *name, const feint_source *table,
                                       const char *folder, dataset *data)
{
    int published;
    FEINT_TRY(dataset_is_published(table->files, folder, &published));
    if (!published) {
        char *remark =
            text_format("The '%s' files are a stand-in, not the published data set.", name);
        names_add(&data->remarks, remark);
        free(remark);
    }
    return FEINT_OK;
}

static feint_status read_source(const section *from, stage *source, dataset *data)
{
    const feint_source *table = plugin_interface(source->plugin, FEINT_SOURCE);
    const char *name = source->plugin->about->name, *folder = section_setting(from, "dir")->text;
    char *cached = table->files && !folder ? dataset_folder(name) : NULL;
    feint_status status = cached ? dataset_fetch(name, table->files, cached) : FEINT_OK;
    folder = cached ? cached : folder;
    if (status == FEINT_OK)
        status = CALL(source, table->load(source->self, folder, &data->table));
    if (status == FEINT_OK && table->files)
        status = remark_on_stand_in(name, table, folder, data);
    free(cached);
    if (section_setting(from, "limit")->value.integer > 0)
        dataset_limit(data, section_setting(from, "limit")->value.integer);
    return status;
}

/* Each test example as `parser` would split and mark its text; the rest of it stays. */
static feint_status parse_again(const section *parser, stage_context *context, dataset **data)
{
    pool memory = {0};
    dataset *read = *data, *parsed = NULL;
    const int64_t count = read->splits[FEINT_TEST].count;
    const char **texts = pool_zeroed(&memory, count, sizeof *texts);
    for (int64_t i = 0; i < count; i++)
        texts[i] = example_source_text(read, &read->splits[FEINT_TEST].items[i], &memory);
    section alone = *parser;
    feint_status status =
        data_from_lines(&(config){.sections = {&alone, 1, 1}}, context, texts, count, &parsed);
    *data = dataset_like(read);
    for (int64_t i = 0; i < count && status == FEINT_OK; i++) {
        feint_example example = *dataset_get(parsed, FEINT_TEST, i);
        const feint_example *own = dataset_get(read, FEINT_TEST, i);
        example.id = own->id;
        example.label = own->label;
        example.file = own->file;
        example.line = own->line;
        status = dataset_add(*data, FEINT_TEST, &example);
        if (status == FEINT_OK)
            dataset_inherit(*data, &(*data)->splits[FEINT_TEST].items[i], read,
                            &read->splits[FEINT_TEST].items[i]);
    }
    dataset_free(parsed);
    dataset_free(read);
    pool_free(&memory);
    return status;
}

/* A [source.LABEL] supplies the test split in the place of [source], which then only parses it. */
static feint_status find_supplier(const config *run, const section **supplier)
{
    *supplier = config_section(run, "source");
    for (const section *each = NULL; (each = config_next(run, "source", each));) {
        if (each->label && (*supplier)->label)
            return fail(FEINT_BAD_INPUT, "%s: [%s] and [%s] cannot both supply the texts",
                        each->where, (*supplier)->name, each->name);
        *supplier = each->label ? each : *supplier;
    }
    return FEINT_OK;
}

static feint_status make_data(const config *run, stage_context *context, dataset **made)
{
    const section *from;
    stage *source;
    *made = NULL;
    FEINT_TRY(find_supplier(run, &from));
    FEINT_TRY(section_open(from, context, &source));
    dataset *data = dataset_new();
    feint_status status = read_source(from, source, data);
    stage_close(source);
    if (status == FEINT_OK && from->label)
        status = parse_again(config_section(run, "source"), context, &data);
    if (status == FEINT_OK)
        status = transform_all(run, context, &data);
    if (status == FEINT_OK)
        *made = data;
    else
        dataset_free(data);
    return status;
}

feint_status data_load(const config *run, stage_context *context, dataset **loaded,
                       digest *identity)
{
    stage_context unseeded = *context;
    unseeded.seed = 0;
    unseeded.inputs = json_object();
    const feint_status status = make_data(run, &unseeded, loaded);
    if (status == FEINT_OK && identity) {
        hasher *state = hasher_new();
        hasher_add_text(state, dataset_digest(*loaded).hex);
        const char *path;
        json_t *hash;
        json_object_foreach (unseeded.inputs, path, hash)
            hasher_add_text(state, json_string_value(hash));
        *identity = hasher_finish(state);
    }
    json_object_update(context->inputs, unseeded.inputs);
    json_decref(unseeded.inputs);
    return status;
}

feint_status data_from_lines(const config *run, stage_context *context, const char *const *lines,
                             int64_t count, dataset **made)
{
    line_reader *reader;
    *made = NULL;
    FEINT_TRY(line_reader_open(run, context, &reader));
    const feint_status status = line_reader_read(reader, lines, count, (line_origin){0}, made);
    line_reader_close(reader);
    return status;
}
