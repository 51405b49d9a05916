#include "data/line_reader.h"

#include <feint/source.h>
#include <feint/transform.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "data/attribute_marks.h"
#include "data/transform.h"
#include "support/compose.h"

typedef struct open_transform {
    const section *from;
    stage *instance; /* NULL until it is needed, and after each use unless it is reusable */
} open_transform;

struct line_reader {
    stage_context context;
    stage *source;
    LIST(open_transform) transforms;
    attribute_set attributes;
    buffer composed;
};

feint_status line_reader_open(const config *run, const stage_context *context, line_reader **opened)
{
    line_reader *reader = allocate(1, sizeof *reader);
    reader->context = *context;
    reader->context.seed = 0; /* as when the data was loaded */
    for (const section *each = NULL; (each = config_next(run, "transform", each));)
        LIST_PUSH(reader->transforms, (open_transform){each, NULL});
    feint_status status = attributes_read(run, &reader->attributes);
    if (status == FEINT_OK)
        status = section_open(config_section(run, "source"), &reader->context, &reader->source);
    *opened = status == FEINT_OK ? reader : NULL;
    if (!*opened)
        line_reader_close(reader);
    return status;
}

static feint_status add_split_line(dataset *data, const char *line)
{
    pool memory = {0};
    feint_example example = {.size = sizeof example};
    example.words = split_words(line, &memory, &example.word_count);
    const feint_status status = dataset_add(data, FEINT_TEST, &example);
    pool_free(&memory);
    return status;
}

static feint_status require_count(const dataset *data, int64_t count)
{
    if (data->splits[FEINT_TEST].count != count)
        return fail(FEINT_FAILED,
                    "the source and transforms did not make one example of each line");
    return FEINT_OK;
}

static feint_status parse_line(line_reader *reader, const char *line, dataset *data)
{
    stage *source = reader->source;
    const feint_source *table = plugin_interface(source->plugin, FEINT_SOURCE);
    const int64_t place = data->splits[FEINT_TEST].count;
    const char *composed = composed_form(line, &reader->composed);
    if (reader->composed.failed)
        exit_out_of_memory();
    FEINT_TRY(table->parse ? CALL(source, table->parse(source->self, composed, &data->table))
                           : add_split_line(data, composed));
    FEINT_TRY(require_count(data, place + 1));
    dataset_set_text(data, &data->splits[FEINT_TEST].items[place], line, strlen(line));
    return FEINT_OK;
}

static feint_status apply(line_reader *reader, open_transform *transform, dataset **data)
{
    const feint_transform *table = plugin_interface(transform->from->plugin, FEINT_TRANSFORM);
    mark_attributes(&reader->attributes, transform->from, *data);
    if (!transform->instance)
        FEINT_TRY(section_open(transform->from, &reader->context, &transform->instance));
    const feint_status status =
        data_transform(transform->instance, FEINT_TRANSFORM_PREDICTING, data);
    if (status != FEINT_OK || !FEINT_HAS(feint_transform, table, traits) ||
        !(table->traits & FEINT_TRANSFORM_REUSABLE)) {
        stage_close(transform->instance);
        transform->instance = NULL;
    }
    return status;
}

static feint_status read_lines(line_reader *reader, const char *const *lines, int64_t count,
                               line_origin origin, dataset **data)
{
    (*data)->reading_file = origin.file;
    for (int64_t i = 0; i < count; i++) {
        (*data)->reading_line = origin.lines_before + i + 1;
        FEINT_TRY(parse_line(reader, lines[i], *data));
    }
    (*data)->reading_file = NULL;
    for (int64_t i = 0; i < reader->transforms.count; i++)
        FEINT_TRY(apply(reader, &reader->transforms.items[i], data));
    mark_attributes(&reader->attributes, NULL, *data);
    return require_count(*data, count);
}

feint_status line_reader_read(line_reader *reader, const char *const *lines, int64_t count,
                              line_origin origin, dataset **made)
{
    *made = dataset_new();
    const feint_status status = read_lines(reader, lines, count, origin, made);
    if (status != FEINT_OK) {
        dataset_free(*made);
        *made = NULL;
    }
    return status;
}

void line_reader_close(line_reader *reader)
{
    if (!reader)
        return;
    for (int64_t i = 0; i < reader->transforms.count; i++)
        stage_close(reader->transforms.items[i].instance);
    stage_close(reader->source);
    free(reader->transforms.items);
    attributes_free(&reader->attributes);
    buffer_free(&reader->composed);
    free(reader);
}
