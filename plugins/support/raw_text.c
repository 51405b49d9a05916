#include "support/raw_text.h"

#include <string.h>
#include <utf8proc.h>

#include "support/grow.h"
#include "support/letters.h"

static int32_t peek(const char *text)
{
    return next_character(&text);
}

static bool is_apostrophe(int32_t character)
{
    return character == '\'' || character == 0x2019;
}

static bool is_digit(int32_t character)
{
    return character >= '0' && character <= '9';
}

static bool is_ideograph(int32_t character)
{
    return (character >= 0x3400 && character <= 0x9fff) ||
           (character >= 0xf900 && character <= 0xfaff) ||
           (character >= 0x20000 && character <= 0x3ffff);
}

static bool is_in_word(int32_t character)
{
    return is_alphanumeric(character) && !is_ideograph(character);
}

/* Accents and invisible characters, which belong to what precedes them. */
static bool is_attached(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ||
           category == UTF8PROC_CATEGORY_CF;
}

/* What follows `ending` if `text` starts with it, in either case, as a whole word; else NULL. */
static const char *after_ending(const char *text, const char *ending)
{
    for (; *ending; ending++)
        if (utf8proc_tolower(next_character(&text)) != *ending)
            return NULL;
    return is_in_word(peek(text)) ? NULL : text;
}

/* What follows an apostrophe and a short English word such as 's; else NULL. */
static const char *after_clitic(const char *text)
{
    static const char *const clitics[] = {"s", "d", "m", "ll", "re", "ve"};
    if (!is_apostrophe(next_character(&text)))
        return NULL;
    const char *after = NULL;
    for (size_t i = 0; !after && i < sizeof clitics / sizeof *clitics; i++)
        after = after_ending(text, clitics[i]);
    return after;
}

/* Whether the mark at `text` keeps the characters on its two sides in one word. */
static bool joins(int32_t before, const char *text, bool finely)
{
    const char *rest = text;
    const int32_t mark = next_character(&rest), after = peek(rest);
    if (!is_in_word(after))
        return false;
    if (mark == '.' || mark == ',' || mark == ':')
        return is_digit(before) && is_digit(after);
    if (is_apostrophe(mark))
        return finely ? after_ending(rest, "t") != NULL : !after_clitic(text);
    return !finely && (mark == '-' || mark == '_' || mark == 0x2010 || mark == 0x2011);
}

static const char *after_word(const char *text, bool finely)
{
    for (int32_t before = 0;; before = next_character(&text)) {
        const int32_t character = peek(text);
        if (!is_in_word(character) && !is_attached(character) && !joins(before, text, finely))
            return text;
    }
}

/* What follows one visible sign, which may be many characters as emoji are, and its repeats. */
static const char *after_sign(const char *text)
{
    int32_t state = 0;
    for (int32_t before = next_character(&text);; before = next_character(&text)) {
        const int32_t character = peek(text);
        if (!character || is_white_space(character))
            return text;
        const bool repeats = character == before && character < 0x80;
        if (utf8proc_grapheme_break_stateful(before, character, &state) && !repeats)
            return text;
    }
}

static const char *after_token(const char *text, bool finely)
{
    if (is_in_word(peek(text)))
        return after_word(text, finely);
    const char *after = after_clitic(text);
    return after ? after : after_sign(text);
}

int64_t part_length(const char *word)
{
    return after_token(word, true) - word;
}

bool words_split_raw(words *into, const char *line)
{
    into->count = 0;
    if (!grow(into->text, into->text_capacity, 2 * (int64_t)strlen(line)) ||
        !grow(into->items, into->capacity, 1))
        return false;
    for (char *copy = into->text; *line;) {
        if (is_white_space(peek(line))) {
            next_character(&line);
            continue;
        }
        if (!grow(into->items, into->capacity, into->count + 1))
            return false;
        const char *end = after_token(line, false);
        into->items[into->count++] = copy;
        copy = mempcpy(copy, line, (size_t)(end - line));
        *copy++ = '\0';
        line = end;
    }
    return true;
}
