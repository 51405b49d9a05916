#include "plugins/setting.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/files.h"

/* The host never leaves the "C" locale, so the decimal mark is always a point. */
static bool parse_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*number) && !strpbrk(text, "xX");
}

/* The fewest digits that parse back to the same number. */
static const char *format_real(double number, pool *memory)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, number + 0.0); /* -0 + 0 is 0 */
        if (strtod(text, NULL) == number)
            break;
    }
    return pool_text(memory, text, strlen(text));
}

static feint_status parse_numeric(const char *text, pool *memory, setting *result)
{
    const feint_option *option = result->option;
    const bool whole = option->type == FEINT_TYPE_INTEGER;
    double number;
    if (!parse_number(text, &number) || (whole && number != floor(number)))
        return fail(FEINT_BAD_INPUT, "'%s' is not a %snumber%s", text, whole ? "whole " : "",
                    strchr(text, ',') ? "; the decimal mark is a point, and lists go in [sweep]"
                                      : "");
    if (number < option->least || number > option->most || (whole && fabs(number) >= 0x1p53))
        return fail(FEINT_BAD_INPUT, "%s is out of range: it must be from %.15g to %.15g", text,
                    option->least, option->most);
    if (whole) {
        result->value.integer = (int64_t)number;
        result->text = pool_format(memory, "%" PRId64, result->value.integer);
    } else {
        result->value.real = number;
        result->text = format_real(number, memory);
    }
    return FEINT_OK;
}

static feint_status parse_flag(const char *text, setting *result)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        if (strcasecmp(text, spellings[i]) == 0) {
            result->value.small = i % 2;
            result->text = spellings[i % 2];
            return FEINT_OK;
        }
    }
    return fail(FEINT_BAD_INPUT, "'%s' is neither true nor false", text);
}

static feint_status parse_choice(const char *text, pool *memory, setting *result)
{
    const char *word = result->option->choices;
    for (int32_t place = 0; *word; place++) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncasecmp(word, text, length) == 0) {
            result->value.small = place;
            result->text = pool_text(memory, word, length);
            return FEINT_OK;
        }
        word += length + (word[length] == '|');
    }
    return fail(FEINT_BAD_INPUT, "'%s' is not one of %s", text, result->option->choices);
}

static feint_status parse_path(const char *text, const char *folder, pool *memory, setting *result)
{
    if (!*text)
        return fail(FEINT_BAD_INPUT, "the path is empty");
    const char *home = getenv("HOME");
    char *joined =
        home && strncmp(text, "~/", 2) == 0 ? path_join(home, text + 2) : path_join(folder, text);
    char *absolute = path_absolute(joined);
    result->text = result->value.string = pool_text(memory, absolute, strlen(absolute));
    free(absolute);
    free(joined);
    return FEINT_OK;
}

/* Copies the item at `*at` to `item`, and leaves `*at` on the comma or the end after it. */
static feint_status take_item(const char **at, char *item)
{
    const char *next = *at + strspn(*at, " \t");
    size_t length = 0;
    if (*next == '"') {
        for (next++; *next != '"' || next[1] == '"'; next++) {
            if (!*next)
                return fail(FEINT_BAD_INPUT, "a double quote is never closed");
            next += *next == '"';
            item[length++] = *next;
        }
        next += 1 + strspn(next + 1, " \t");
        if (*next && *next != ',')
            return fail(FEINT_BAD_INPUT, "a comma must follow the closing quote, not '%s'", next);
    } else {
        while (*next && *next != ',')
            item[length++] = *next++;
        while (length > 0 && (item[length - 1] == ' ' || item[length - 1] == '\t'))
            length--;
    }
    item[length] = '\0';
    *at = next;
    return FEINT_OK;
}

feint_status split_list(const char *text, pool *memory, const char *const **items)
{
    int64_t commas = 0;
    for (const char *at = text; *at; at++)
        commas += *at == ',';
    const char **found = pool_zeroed(memory, commas + 2, sizeof *found);
    char *item = pool_take(memory, strlen(text) + 1);
    *items = found;
    for (const char *at = text; *at; at += *at == ',') {
        FEINT_TRY(take_item(&at, item));
        if (*item) {
            *found++ = item;
            item += strlen(item) + 1;
        }
    }
    return FEINT_OK;
}

static const char *format_list(const char *const *items, pool *memory)
{
    LIST(char) text = {0};
    for (const char *const *item = items; *item; item++) {
        const bool quoted = strpbrk(*item, ",\";#") || strchr(" \t", **item) ||
                            strchr(" \t", (*item)[strlen(*item) - 1]);
        if (item != items) {
            LIST_PUSH(text, ',');
            LIST_PUSH(text, ' ');
        }
        if (quoted)
            LIST_PUSH(text, '"');
        for (const char *at = *item; *at; at++) {
            if (*at == '"')
                LIST_PUSH(text, '"');
            LIST_PUSH(text, *at);
        }
        if (quoted)
            LIST_PUSH(text, '"');
    }
    const char *spelling = pool_text(memory, text.items ? text.items : "", (size_t)text.count);
    free(text.items);
    return spelling;
}

static setting unset(const feint_option *option)
{
    setting result = {.option = option};
    if (option->type == FEINT_TYPE_INTEGER)
        result.value.integer = INT64_MIN;
    else if (option->type == FEINT_TYPE_REAL)
        result.value.real = NAN;
    else if (option->type == FEINT_TYPE_FLAG || option->type == FEINT_TYPE_CHOICE)
        result.value.small = -1;
    return result;
}

feint_status setting_parse(const feint_option *option, const char *text, const char *folder,
                           pool *memory, setting *result)
{
    *result = unset(option);
    if (!text)
        return FEINT_OK;
    switch (option->type) {
    case FEINT_TYPE_INTEGER:
    case FEINT_TYPE_REAL:
        return parse_numeric(text, memory, result);
    case FEINT_TYPE_FLAG:
        return parse_flag(text, result);
    case FEINT_TYPE_CHOICE:
        return parse_choice(text, memory, result);
    case FEINT_TYPE_PATH:
        return parse_path(text, folder, memory, result);
    case FEINT_TYPE_LIST:
        FEINT_TRY(split_list(text, memory, &result->value.list));
        result->text = format_list(result->value.list, memory);
        return FEINT_OK;
    default:
        result->text = result->value.string = pool_text(memory, text, strlen(text));
        return FEINT_OK;
    }
}

bool setting_is_default(const setting *value)
{
    if (value->own_default)
        return value->text && strcmp(value->text, value->own_default) == 0;
    if (!value->text || !value->option->fallback)
        return !value->text && !value->option->fallback;
    pool memory = {0};
    setting fallback;
    const bool same = setting_parse(value->option, value->option->fallback, ".", &memory,
                                    &fallback) == FEINT_OK &&
                      fallback.text && strcmp(fallback.text, value->text) == 0;
    pool_free(&memory);
    return same;
}

const feint_option *option_find(const feint_option *const *options, const char *name)
{
    for (; options && *options; options++)
        if (strcmp((*options)->name, name) == 0)
            return *options;
    return NULL;
}

size_t option_field_size(const feint_option *option)
{
    switch (option->type) {
    case FEINT_TYPE_INTEGER:
    case FEINT_TYPE_REAL:
        return sizeof(int64_t);
    case FEINT_TYPE_FLAG:
    case FEINT_TYPE_CHOICE:
        return sizeof(int32_t);
    case FEINT_TYPE_TEXT:
    case FEINT_TYPE_PATH:
    case FEINT_TYPE_LIST:
        return sizeof(void *);
    default:
        return 0;
    }
}
