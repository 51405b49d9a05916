#include "attribute/attribute_set.h"

#include <stdlib.h>
#include <string.h>

#include "attribute/list_file.h"
#include "base/error.h"
#include "base/installation.h"

const char *const built_in_attributes[] = {"gender", "nationality", "religion",
                                           "age",    "names",       NULL};

const char *built_in_path(const char *name, pool *memory)
{
    for (const char *const *known = built_in_attributes; *known; known++)
        if (strcmp(*known, name) == 0)
            return installed_path(pool_format(memory, "share/feint/attributes/%s.csv", name),
                                  memory);
    return NULL;
}

feint_status built_in_read(const char *name, attribute *into)
{
    const char *path = built_in_path(name, &into->memory);
    if (!path) {
        const char *known = built_in_attributes[0];
        for (const char *const *next = built_in_attributes + 1; *next; next++)
            known = pool_format(&into->memory, "%s, %s", known, *next);
        return fail(FEINT_BAD_INPUT, "there is no built-in list '%s'; those are %s", name, known);
    }
    into->name = pool_text(&into->memory, name, strlen(name));
    into->origin = "built-in";
    into->is_built_in = true;
    return list_file_read(path, NULL, into);
}

static feint_status read_section(const section *from, attribute *into)
{
    const char *file = section_setting(from, "file")->text;
    const char *const *words = section_setting(from, "words")->value.list;
    into->name = from->label;
    into->insert = section_setting(from, "insert")->text;
    into->origin = file ? file : "words";
    if (file && words)
        return fail(FEINT_BAD_INPUT, "give 'file' or 'words', but not both");
    if (into->insert && !(strstr(into->insert, "{word}") && strstr(into->insert, "{text}")))
        return fail(FEINT_BAD_INPUT,
                    "'insert' needs {word} and {text}, as in: I live in {word}. {text}");
    if (file || words)
        return file ? list_file_read(file, section_setting(from, "encoding")->text, into)
                    : list_of_words(words, into);
    if (built_in_read(from->label, into) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "%s. For your own, give 'file' or 'words'", error_message());
    return FEINT_OK;
}

feint_status attributes_read(const config *run, attribute_set *into)
{
    for (const section *each = NULL; (each = config_next(run, "attribute", each));) {
        LIST_PUSH(*into, (attribute){0});
        const feint_status status = read_section(each, &into->items[into->count - 1]);
        if (status != FEINT_OK)
            return fail(status, "%s: [%s]: %s", each->where, each->name, error_message());
    }
    return FEINT_OK;
}

void attributes_free(attribute_set *freed)
{
    for (int64_t i = 0; i < freed->count; i++)
        attribute_free(&freed->items[i]);
    free(freed->items);
    *freed = (attribute_set){0};
}
