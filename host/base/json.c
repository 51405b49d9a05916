#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"
#include "support/letters.h"

#define CHECKSUM "checksum"

/* By value, so that neither white space nor the spelling of numbers counts. */
static void hash_value(hasher *state, json_t *value)
{
    const uint8_t type = (uint8_t)(json_is_number(value) ? JSON_REAL : json_typeof(value));
    hasher_add(state, &type, sizeof type);
    if (json_is_number(value))
        hasher_add(state, &(double){json_number_value(value) + 0.0}, sizeof(double)); /* no -0 */
    if (json_is_string(value))
        hasher_add_text(state, json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        hash_value(state, json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        hasher_add_text(state, json_object_iter_key(at));
        hash_value(state, json_object_iter_value(at));
    }
    hasher_add(state, "\xff", 1);
}

static digest checksum_of(json_t *document)
{
    hasher *state = hasher_new();
    hash_value(state, document);
    return hasher_finish(state);
}

/* Takes the checksum out. Release 0.1 wrote none. */
static bool passes_checksum(json_t *document)
{
    json_t *stated = json_incref(json_object_get(document, CHECKSUM));
    json_object_del(document, CHECKSUM);
    const bool passes =
        !stated || (json_is_string(stated) &&
                    strcmp(json_string_value(stated), checksum_of(document).hex) == 0);
    json_decref(stated);
    return passes;
}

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

static feint_status read_document(const char *path, json_t **document)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(FEINT_BAD_INPUT, "open", path);
    json_error_t error;
    *document = json_loadf(file, 0, &error);
    const feint_status status = ferror(file) ? fail_errno(FEINT_BAD_INPUT, "read", path) : FEINT_OK;
    (void)fclose(file);
    FEINT_TRY(status);
    if (!*document)
        return fail(STATUS_DAMAGED, "%s is damaged: line %d: %s", path, error.line, error.text);
    if (stored_check(*document, path) != FEINT_OK)
        return json_integer_at(*document, "format") < 1 ? STATUS_DAMAGED : FEINT_BAD_INPUT;
    if (!passes_checksum(*document))
        return fail(STATUS_DAMAGED, "%s is damaged or was edited: it fails its checksum", path);
    return FEINT_OK;
}

feint_status stored_inspect(const char *folder, const char *name, json_t **document)
{
    char *path = path_join(folder, name);
    *document = NULL;
    const feint_status status = read_document(path, document);
    if (status != FEINT_OK) {
        json_decref(*document);
        *document = NULL;
    }
    free(path);
    return status;
}

feint_status stored_read(const char *folder, const char *name, json_t **document)
{
    const feint_status status = stored_inspect(folder, name, document);
    return status == STATUS_DAMAGED ? FEINT_BAD_INPUT : status;
}

feint_status stored_write(const char *folder, const char *name, const json_t *document)
{
    json_t *sealed = json_copy((json_t *)document);
    json_object_del(sealed, CHECKSUM);
    json_object_set_new(sealed, CHECKSUM, json_string(checksum_of(sealed).hex));
    char *path = path_join(folder, name), *text = json_dumps(sealed, JSON_INDENT(1));
    json_decref(sealed);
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

double json_number_at(const json_t *object, const char *key)
{
    return json_number_or_nan(json_object_get(object, key));
}

bool json_text_is(const json_t *object, const char *key, const char *text)
{
    return json_text_at(object, key) && strcmp(json_text_at(object, key), text) == 0;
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
