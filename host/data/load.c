#include "data/load.h"

#include <feint/source.h>
#include <stdlib.h>

#include "base/error.h"
#include "data/line_reader.h"
#include "fetch/datasets.h"
#include "pipeline/needs.h"

static feint_status transform_all(const config *run, stage_context *context, dataset **data)
{
    for (const section *each = NULL; (each = config_next(run, "transform", each));) {
        stage *transform;
        FEINT_TRY(section_check_needs(each, dataset_offers(*data)));
        FEINT_TRY(section_open(each, context, &transform));
        const feint_status status = data_transform(transform, 0, data);
        stage_close(transform);
        FEINT_TRY(status);
    }
    return FEINT_OK;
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

static feint_status make_data(const config *run, stage_context *context, dataset **made)
{
    const section *from = config_section(run, "source");
    stage *source;
    *made = NULL;
    FEINT_TRY(section_open(from, context, &source));
    dataset *data = dataset_new();
    feint_status status = read_source(from, source, data);
    stage_close(source);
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
