#include "json_rows.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "support/grow.h"
#include "support/text_set.h"

#define JSON_SPACE " \t\n"

struct reading {
    records *records;
    const lines *file;
    const char *at;
    int64_t line;
    text_set columns; /* the objects' keys */
};

static const char *after_space(const char *text)
{
    return text + strspn(text, JSON_SPACE);
}

static bool ends_with(const char *text, const char *ending)
{
    const size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcmp(text + length - ending_length, ending) == 0;
}

bool looks_like_json(const lines *file)
{
    const char *start = after_space(file->next);
    start = *start == '[' ? after_space(start + 1) : start;
    return (*start == '{' && *after_space(start + 1) == '"') || ends_with(file->path, ".jsonl") ||
           ends_with(file->path, ".json");
}

/* Python writes a missing number as NaN, which JSON lacks. Each becomes an empty string. */
static void blank_non_numbers(char *text)
{
    static const char *const spellings[] = {"NaN", "Infinity", "-Infinity"};
    for (bool quoted = false; *(text += strcspn(text, quoted ? "\"\\" : "\"NI-")); text++) {
        quoted ^= *text == '"';
        text += *text == '\\'; /* every line ends, so something follows */
        for (size_t i = 0; !quoted && i < sizeof spellings / sizeof *spellings; i++) {
            const size_t length = strlen(spellings[i]);
            if (strncmp(text, spellings[i], length) == 0) {
                memset(text, ' ', length);
                *text++ = '"';
                *text = '"';
            }
        }
    }
}

static void move_to(struct reading *reading, const char *place)
{
    place = after_space(place);
    reading->line += count_line_ends(reading->at, place);
    reading->at = place;
}

/* Takes the text, which is NULL if memory ran out. */
static void add_text(records *to, int32_t column, char *text)
{
    if (text)
        records_add_cell(to, column, text);
    else
        to->text.failed = true;
    free(text);
}

static void add_value(records *to, int32_t column, const json_t *value)
{
    if (json_is_array(value) || json_is_object(value))
        records_add_cell(to, column, NULL);
    else if (json_is_null(value))
        records_add_cell(to, column, "");
    else if (json_is_string(value))
        add_text(to, column, strdup(json_string_value(value)));
    else
        add_text(to, column, json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
}

static feint_status add_row(struct reading *reading, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        const int64_t column = text_set_add(&reading->columns, key);
        if (column == MOST_COLUMNS)
            return refuse_at(reading->file, reading->line,
                             "the objects have more than 16,384 keys");
        if (column < 0)
            return out_of_memory(reading->file->host);
        add_value(reading->records, (int32_t)column, value);
    }
    records_end_row(reading->records, reading->line, 0);
    return reading->records->text.failed ? out_of_memory(reading->file->host) : FEINT_OK;
}

static feint_status read_object(struct reading *reading)
{
    const lines *file = reading->file;
    if (*reading->at != '{')
        return refuse_at(file, reading->line,
                         "expected a JSON object, such as {\"text\": \"...\"}");
    const bool is_capped = file->end - reading->at > MOST_FIELD_BYTES;
    json_error_t error;
    json_t *object =
        json_loadb(reading->at, is_capped ? MOST_FIELD_BYTES : (size_t)(file->end - reading->at),
                   JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
    if (!object && is_capped && error.position >= MOST_FIELD_BYTES - 4)
        return refuse_at(file, reading->line, "this object is longer than 16 MiB");
    if (!object && json_error_code(&error) == json_error_stack_overflow)
        return refuse_at(file, reading->line, "this object is nested more than %d deep",
                         JSON_PARSER_MAX_DEPTH);
    if (!object && json_error_code(&error) == json_error_null_character)
        return refuse_at(file, reading->line,
                         "this object has \\u0000, a NUL, which no text holds");
    if (!object)
        return refuse_at(file, reading->line, "the JSON object that starts here is malformed: %s",
                         error.text);
    const feint_status status = add_row(reading, object);
    json_decref(object);
    move_to(reading, reading->at + error.position);
    return status;
}

static bool skip(struct reading *reading, char mark)
{
    const bool found = *reading->at == mark;
    move_to(reading, reading->at + found);
    return found;
}

static feint_status read_objects(struct reading *reading)
{
    move_to(reading, reading->at);
    const bool is_array = skip(reading, '[');
    const int64_t first_line = reading->line;
    while (*reading->at && !(is_array && *reading->at == ']')) {
        FEINT_TRY(read_object(reading));
        skip(reading, ',');
        lines_show_progress(reading->file, reading->records->row_count, reading->at);
    }
    if (is_array && !skip(reading, ']'))
        return refuse_at(reading->file, first_line, "the file ends before this array is closed");
    if (*reading->at)
        return refuse_at(reading->file, reading->line, "there is more text after the array");
    return FEINT_OK;
}

/* The keys are known only at the end, so their row is added last and then moved up. */
static void add_header(records *to, const text_set *columns)
{
    for (int32_t column = 0; column < columns->count; column++)
        add_text(to, column, strdup(columns->items[column]));
    if (to->row_count == 0)
        return;
    records_end_row(to, to->rows[0].line, (int32_t)columns->count);
    const record header = to->rows[to->row_count - 1];
    memmove(to->rows + 1, to->rows, (size_t)(to->row_count - 1) * sizeof header);
    to->rows[0] = header;
}

feint_status json_rows_read(records *into, lines *file)
{
    blank_non_numbers(file->next);
    struct reading reading = {into, file, file->next, file->number + 1, {0}};
    const feint_status status = read_objects(&reading);
    if (status == FEINT_OK)
        add_header(into, &reading.columns);
    text_set_free(&reading.columns);
    return status == FEINT_OK && into->text.failed ? out_of_memory(file->host) : status;
}
