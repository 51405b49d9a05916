#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"
#include "support/letters.h"

feint_status stored_check(const json_t *document, const char *path)
{
    const int64_t format = json_integer_at(document, "format");
    if (format < 1)
        return fail(FEINT_BAD_INPUT, "%s is not one of feint's files: it has no format number",
                    path);
    if (format > STORED_FORMAT)
        return fail(FEINT_BAD_INPUT,
                    "%s has format %lld, and this feint reads up to %d; upgrade it", path,
                    (long long)format, STORED_FORMAT);
    return FEINT_OK;
}

feint_status stored_read(const char *folder, const char *name, json_t **document)
{
    char *path = path_join(folder, name);
    json_error_t error;
    *document = json_load_file(path, 0, &error);
    feint_status status;
    if (*document)
        status = stored_check(*document, path);
    else if (error.line < 0)
        status = fail(FEINT_BAD_INPUT, "%s", error.text);
    else
        status = fail(FEINT_BAD_INPUT, "%s:%d: %s", path, error.line, error.text);
    if (status != FEINT_OK) {
        json_decref(*document);
        *document = NULL;
    }
    free(path);
    return status;
}

feint_status stored_write(const char *folder, const char *name, const json_t *document)
{
    char *path = path_join(folder, name), *text = json_dumps(document, JSON_INDENT(1));
    temp_file file = temp_file_begin(path);
    if (text)
        temp_file_write(&file, text, strlen(text));
    else
        file.status = fail(FEINT_FAILED, "cannot encode %s", path);
    temp_file_write(&file, "\n", 1);
    free(text);
    free(path);
    return temp_file_commit(&file);
}

json_t *stored_new(void)
{
    return json_pack("{si}", "format", STORED_FORMAT);
}

json_t *json_finite(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

double json_number_or_nan(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

json_t *json_any_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char *plain = text_copy(text);
    for (char *at = plain; *at; at++)
        *at = *at & 0x80 ? '?' : *at;
    string = json_string(plain);
    free(plain);
    return string;
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t json_integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_append_distinct(json_t *array, json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return false;
    json_array_append(array, value);
    return true;
}

/* Jansson escapes the controls below U+0020 itself, and hands over whole characters. */
static int add_escaped(const char *bytes, size_t length, void *to)
{
    const char *end = bytes + length, *plain = bytes;
    for (const char *at = bytes; at < end;) {
        const char *start = at;
        const int32_t character = next_character(&at);
        if (character < ' ' || !is_control(character))
            continue;
        buffer_add(to, plain, start - plain);
        buffer_format(to, "\\u%04X", (unsigned)character);
        plain = at;
    }
    buffer_add(to, plain, end - plain);
    return 0;
}

void json_add_line(buffer *to, const json_t *document, size_t flags)
{
    json_dump_callback(document, add_escaped, to, flags);
    buffer_put(to, "\n");
    if (to->failed)
        exit_out_of_memory();
}

void json_print(const json_t *document, size_t flags)
{
    buffer text = {0};
    json_add_line(&text, document, flags);
    (void)fputs(buffer_text(&text), stdout);
    buffer_free(&text);
}
