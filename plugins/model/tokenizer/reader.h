/* What the readers of a tokenizer's parts share. */
#ifndef TOKENIZER_READER_H
#define TOKENIZER_READER_H

#include <feint/host.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

#include "support/grow.h"

typedef struct reader {
    const feint_host *host;
    const char *path; /* of the file that is being read */
} reader;

/* The reason has at least one argument. */
#define refuse(from, format, ...)                                                                  \
    feint_fail((from)->host, FEINT_BAD_INPUT, "%s: " format, (from)->path, __VA_ARGS__)

#define refuse_part(from, part, name)                                                              \
    refuse(from,                                                                                   \
           "the %s '%s' is not supported; a model that needs it can be audited from Python, or "   \
           "as a program",                                                                         \
           part, name)

static inline const char *text_member(const json_t *object, const char *key, const char *usual)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : usual;
}

static inline bool flag_member(const json_t *object, const char *key, bool usual)
{
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : usual;
}

static inline bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static inline const char *type_of(const json_t *part)
{
    return text_member(part, "type", "");
}

static inline bool has_type(const json_t *part, const char *type)
{
    return strcmp(type_of(part), type) == 0;
}

#endif
