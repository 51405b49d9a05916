/* inih tells keys from comments and from bad lines. Its buffers are small and its rules for
 * indentation and inline comments vary with how it was built, so our reader keeps each whole line,
 * records headers itself, and shows inih only the line's start. */
#include "pipeline/ini.h"

#include <ctype.h>
#include <ini.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define NO_BREAK_SPACE "\xc2\xa0"

typedef struct parser {
    const char *rest; /* of the text */
    const char *name;
    const char *header;
    const char *line; /* the latest, trimmed */
    int line_number;
    bool awaits_key; /* inih has been shown a line that should hold a key */
    feint_status status;
    pool *memory;
    ini_entries *entries;
} parser;

typedef struct quote_marks {
    const char *open, *close;
} quote_marks;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *skip_space(const char *at)
{
    while (*at == ' ' || *at == '\t' || starts_with(at, NO_BREAK_SPACE))
        at += *at == NO_BREAK_SPACE[0] ? 2 : 1;
    return at;
}

char *trimmed_copy(const char *text, size_t length, pool *memory)
{
    char *copy = pool_text(memory, text, length);
    copy += skip_space(copy) - copy;
    char *end = copy;
    for (const char *at = copy; *at; at = skip_space(at + 1))
        end = copy + (at - copy) + 1;
    *end = '\0';
    return copy;
}

char *lower_copy(const char *text, pool *memory)
{
    char *copy = pool_text(memory, text, strlen(text));
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

static bool is_comment(const char *at)
{
    return *at == ';' || *at == '#';
}

/* The closing mark of the quoted item that starts at `at`, or NULL if it is not one. */
static const char *closing_quote(const char *at, const quote_marks *marks)
{
    if (!starts_with(at, marks->open))
        return NULL;
    const char *close = strstr(at + strlen(marks->open), marks->close);
    while (close && close[0] == '"' && close[1] == '"')
        close = strchr(close + 2, '"');
    if (!close)
        return NULL;
    const char *next = skip_space(close + strlen(marks->close));
    return !*next || *next == ',' || is_comment(next) ? close : NULL;
}

/* Copies a quoted item at `*at` to `*out` in double quotes, and moves both past it. */
static bool copy_quoted(const char **at, char **out)
{
    static const quote_marks styles[] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
    for (const quote_marks *marks = styles; marks < styles + COUNT_OF(styles); marks++) {
        const char *close = closing_quote(*at, marks);
        if (!close)
            continue;
        *(*out)++ = '"';
        for (const char *inside = *at + strlen(marks->open); inside < close; inside++) {
            if (*inside == '"' && marks != styles)
                *(*out)++ = '"';
            *(*out)++ = *inside;
        }
        *(*out)++ = '"';
        *at = skip_space(close + strlen(marks->close));
        return true;
    }
    return false;
}

/* Copies up to the next comma or comment, and leaves `*at` there. */
static void copy_plain(const char **at, char **out)
{
    while (**at && **at != ',') {
        const char *next = skip_space(*at);
        if (next != *at && is_comment(next)) {
            *at = next;
            return;
        }
        do
            *(*out)++ = *(*at)++;
        while (*at < next);
    }
}

static feint_status clean_value(const char *at, pool *memory, const char **value)
{
    char *const start = pool_take(memory, 2 * strlen(at) + 1);
    char *out = start;
    for (;;) {
        const char *item = skip_space(at);
        if (is_comment(item) && item[1] && !is_comment(item + 1) &&
            skip_space(item + 1) == item + 1)
            return fail(FEINT_BAD_INPUT,
                        "is '%.40s' a value or a comment? Put a value in double quotes, or a "
                        "space after the '%c'",
                        item, *item);
        if (is_comment(item))
            break;
        if (item != at)
            *out++ = ' ';
        at = item;
        if (!copy_quoted(&at, &out)) {
            if (*at == '"' && !strchr(at + 1, '"'))
                return fail(FEINT_BAD_INPUT, "a double quote is never closed");
            copy_plain(&at, &out);
        }
        if (*at != ',')
            break;
        *out++ = *at++;
    }
    *value = trimmed_copy(start, (size_t)(out - start), memory);
    return FEINT_OK;
}

static void add_entry(parser *state, const char *key, const char *value)
{
    const char *where = pool_format(state->memory, "%s:%d", state->name, state->line_number);
    LIST_PUSH(*state->entries, (ini_entry){state->header, key, value, where});
}

static feint_status take_header(parser *state)
{
    const char *inside = state->line + 1;
    const char *close = strchr(inside, ']');
    if (!close)
        return fail(FEINT_BAD_INPUT, "the section's header lacks its ']'");
    if (close - inside > INI_MOST_HEADER_BYTES)
        return fail(FEINT_BAD_INPUT, "the section's name is longer than the limit of %d bytes",
                    INI_MOST_HEADER_BYTES);
    const char *after = skip_space(close + 1);
    if (*after && !is_comment(after))
        return fail(FEINT_BAD_INPUT, "'%.40s' follows the header; give it a line of its own",
                    after);
    state->header = trimmed_copy(inside, (size_t)(close - inside), state->memory);
    add_entry(state, NULL, NULL);
    return FEINT_OK;
}

static feint_status take_line(parser *state)
{
    const size_t length = strcspn(state->rest, "\n");
    state->line_number++;
    if (length > INI_MOST_LINE_BYTES)
        return fail(FEINT_BAD_INPUT, "the line is longer than the limit of %d bytes",
                    INI_MOST_LINE_BYTES);
    state->line = trimmed_copy(state->rest, length, state->memory);
    state->rest += length + (state->rest[length] == '\n');
    state->awaits_key = *state->line && *state->line != '[' && !is_comment(state->line);
    return *state->line == '[' ? take_header(state) : FEINT_OK;
}

/* Ends the text early at the first error, so that `line_number` stays on it. */
static char *read_line(char *buffer, int size, void *context)
{
    parser *state = context;
    if (state->status == FEINT_OK && state->awaits_key)
        state->status = fail(FEINT_BAD_INPUT, "expected 'key = value' or '[section]', not '%.60s'",
                             state->line);
    if (state->status != FEINT_OK || !*state->rest)
        return NULL;
    state->status = take_line(state);
    if (state->status != FEINT_OK)
        return NULL;
    (void)snprintf(buffer, (size_t)size, "%.*s\n", size - 3,
                   *state->line == '[' ? "" : state->line);
    return buffer;
}

static int take_key(void *context, const char *section, const char *key, const char *value_start)
{
    (void)section, (void)value_start;
    parser *state = context;
    const char *separator = strpbrk(state->line, "=:");
    if (!state->awaits_key || !separator || !*key)
        return 0;
    state->awaits_key = false;
    const char *value;
    state->status = clean_value(separator + 1, state->memory, &value);
    if (state->status != FEINT_OK)
        return 0;
    add_entry(state, lower_copy(trimmed_copy(key, strlen(key), state->memory), state->memory),
              value);
    return 1;
}

feint_status ini_entries_parse(const char *text, const char *name, pool *memory,
                               ini_entries *entries)
{
    parser state = {.rest = text, .name = name, .memory = memory, .entries = entries};
    const int result = ini_parse_stream(read_line, &state, take_key, &state);
    if (state.status != FEINT_OK)
        return fail(state.status, "%s:%d: %s", name, state.line_number, error_message());
    if (result != 0)
        return fail(FEINT_BAD_INPUT, "%s:%d: the line cannot be read", name, state.line_number);
    return FEINT_OK;
}

const char *ini_unquote(const char *value, pool *memory)
{
    const char *close = closing_quote(value, &(quote_marks){"\"", "\""});
    if (!close || close[1])
        return value;
    char *const text = pool_take(memory, strlen(value));
    char *out = text;
    for (const char *at = value + 1; at < close; at += 1 + (*at == '"'))
        *out++ = *at;
    *out = '\0';
    return text;
}

const char *ini_quote(const char *text, pool *memory)
{
    bool plain = *text;
    for (const char *at = text; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("+-./:_", *at);
    if (plain)
        return text;
    char *const value = pool_take(memory, 2 * strlen(text) + 3);
    char *out = value;
    *out++ = '"';
    for (; *text; text++) {
        if (*text == '"')
            *out++ = '"';
        *out++ = *text;
    }
    memcpy(out, "\"", 2);
    return value;
}
