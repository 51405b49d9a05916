#include "attribute/capitals.h"

#include <string.h>
#include <utf8proc.h>

#include "support/letters.h"

bool has_capital(const char *text)
{
    while (*text)
        if (utf8proc_isupper(next_character(&text)))
            return true;
    return false;
}

bool starts_with_capital(const char *text)
{
    return utf8proc_isupper(next_character(&text));
}

bool is_all_capitals(const char *text, int64_t length)
{
    int64_t capitals = 0;
    for (const char *end = text + length; text < end;) {
        const int32_t character = next_character(&text);
        if (utf8proc_islower(character))
            return false;
        capitals += utf8proc_isupper(character);
    }
    return capitals > 1;
}

/* 0 at the end. */
static int32_t next_alphanumeric(const char **text)
{
    int32_t character = next_character(text);
    while (character && !is_alphanumeric(character))
        character = next_character(text);
    return character;
}

bool has_capitals_of(const char *text, const char *model)
{
    for (int32_t wanted; (wanted = next_alphanumeric(&model));)
        if (!utf8proc_isupper(next_alphanumeric(&text)) && utf8proc_isupper(wanted))
            return false;
    return true;
}

const char *recase(const char *text, recasing how, pool *memory)
{
    if (how == AS_LISTED)
        return text;
    /* No letter's other case is twice as long. */
    uint8_t *changed = pool_zeroed(memory, 3 * (int64_t)strlen(text) + 1, 1), *end = changed;
    while (*text) {
        const int32_t letter = next_character(&text);
        const bool raises = how == ALL_CAPITALS || (how == FIRST_CAPITAL && end == changed);
        end += utf8proc_encode_char(raises             ? utf8proc_toupper(letter)
                                    : how == ALL_SMALL ? utf8proc_tolower(letter)
                                                       : letter,
                                    end);
    }
    return (const char *)changed;
}
