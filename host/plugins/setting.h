/* An option's value: parsed from the user's text, with a canonical text for hashing and saving. */
#ifndef PLUGINS_SETTING_H
#define PLUGINS_SETTING_H

#include <feint/option.h>
#include <stdbool.h>

#include "base/memory.h"

typedef struct setting {
    const feint_option *option;
    const char *text; /* canonical: it parses back to the same value; NULL if unset */
    union {
        int64_t integer;
        double real;
        int32_t small; /* a flag or a choice */
        const char *string;
        const char *const *list;
    } value;
    const char *own_default; /* canonical, if this run replaces the option's; else NULL */
} setting;

/* Parses `text`, or leaves the option unset if it is NULL. A relative path is taken from `folder`.
 * The reason for a failure says what was expected, but not where. */
feint_status setting_parse(const feint_option *option, const char *text, const char *folder,
                           pool *memory, setting *result);

/* Whether it equals `own_default`, or else its option's default. */
bool setting_is_default(const setting *value);

/* Splits at commas outside double quotes, and trims and unquotes the items. Within quotes, ""
 * is a quote. `*items` ends in NULL. */
feint_status split_list(const char *text, pool *memory, const char *const **items);

/* The option of that name in a list that ends in NULL, or may be NULL itself; else NULL. */
const feint_option *option_find(const feint_option *const *options, const char *name);

/* How many bytes its field has; 0 for an unknown type. */
size_t option_field_size(const feint_option *option);

#endif
