#include "data/load.h"

#include <feint/source.h>
#include <feint/transform.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/lines.h"
#include "fetch/datasets.h"
#include "pipeline/needs.h"

static feint_status add_split_line(dataset *data, const char *line)
{
    pool memory = {0};
    feint_example example = {.size = sizeof example};
    example.words = split_words(line, &memory, &example.word_count);
    const feint_status status = dataset_add(data, FEINT_TEST, &example);
    pool_free(&memory);
    return status;
}

feint_status data_transform(stage *transform, uint32_t flags, dataset **data)
{
    const feint_transform *table = plugin_interface(transform->plugin, FEINT_TRANSFORM);
    dataset *before = *data;
    *data = dataset_like(before);
    const feint_status status =
        CALL(transform, table->apply(transform->self, &before->table, &(*data)->table, flags));
    dataset_free(before);
    return status;
}

static feint_status transform_all(const config *run, stage_context *context, uint32_t flags,
                                  dataset **data)
{
    for (const section *each = NULL; (each = config_next(run, "transform", each));) {
        stage *transform;
        if (!(flags & FEINT_TRANSFORM_PREDICTING))
            FEINT_TRY(section_check_needs(each, dataset_offers(*data)));
        FEINT_TRY(section_open(each, context, &transform));
        const feint_status status = data_transform(transform, flags, data);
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

static feint_status parse_lines(stage *source, const char *const *lines, int64_t count,
                                dataset *data)
{
    const feint_source *table = plugin_interface(source->plugin, FEINT_SOURCE);
    for (int64_t i = 0; i < count; i++)
        FEINT_TRY(table->parse ? CALL(source, table->parse(source->self, lines[i], &data->table))
                               : add_split_line(data, lines[i]));
    return FEINT_OK;
}

/* Reads the source's own files unless `lines` are given. */
static feint_status make_data(const config *run, stage_context *context, const char *const *lines,
                              int64_t count, dataset **made)
{
    const section *from = config_section(run, "source");
    stage *source;
    *made = NULL;
    FEINT_TRY(section_open(from, context, &source));
    dataset *data = dataset_new();
    feint_status status =
        lines ? parse_lines(source, lines, count, data) : read_source(from, source, data);
    stage_close(source);
    if (status == FEINT_OK)
        status = transform_all(run, context, lines ? FEINT_TRANSFORM_PREDICTING : 0, &data);
    if (status == FEINT_OK && lines && data->splits[FEINT_TEST].count != count)
        status =
            fail(FEINT_FAILED, "the source and transforms did not make one example of each line");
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
    const feint_status status = make_data(run, &unseeded, NULL, 0, loaded);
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
    stage_context unseeded = *context;
    unseeded.seed = 0;
    return make_data(run, &unseeded, lines, count, made);
}
