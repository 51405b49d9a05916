#include "support/letters.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "support/words.h"

int32_t next_character(const char **text)
{
    int32_t character = (unsigned char)**text;
    utf8proc_ssize_t width = character != 0;
    if (character >= 0x80)
        width = utf8proc_iterate((const uint8_t *)*text, -1, &character);
    *text += width < 0 ? 1 : width;
    return width < 0 ? 0xfffd : character;
}

bool is_alphanumeric(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
           (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO);
}

bool is_punctuation(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

bool is_control(int32_t character)
{
    return character < ' ' || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

bool is_blank(const char *text)
{
    while (*text)
        if (!is_white_space(next_character(&text)))
            return false;
    return true;
}

char *trim(char *text)
{
    char *start = NULL, *end = text;
    for (const char *at = text; *at;) {
        char *here = text + (at - text);
        if (is_white_space(next_character(&at)))
            continue;
        start = start ? start : here;
        end = text + (at - text);
    }
    *end = '\0';
    return start ? start : text;
}

char *lower_case(const char *text)
{
    uint8_t *lower = malloc(3 * strlen(text) + 1); /* a stray byte becomes three */
    if (!lower)
        return NULL;
    uint8_t *end = lower;
    while (*text) {
        const int32_t character = next_character(&text);
        if (character < 0x80) /* nearly all of most texts, and many times faster */
            *end++ = (uint8_t)(character >= 'A' && character <= 'Z' ? character | 0x20 : character);
        else
            end += utf8proc_encode_char(utf8proc_tolower(character), end);
    }
    *end = '\0';
    return (char *)lower;
}

bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

void straighten_quotes(char *text)
{
    for (const char *at = text; *at;) {
        const char *start = at;
        const int32_t character = next_character(&at);
        if (character == 0x2018 || character == 0x2019 || character == 0x2bc)
            *text++ = '\'';
        else if (character == 0x201c || character == 0x201d)
            *text++ = '"';
        else
            while (start < at)
                *text++ = *start++;
    }
    *text = '\0';
}

char *fold_case(const char *text)
{
    const utf8proc_option_t options = UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                      UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    uint8_t *folded;
    if (is_ascii(text) || utf8proc_map((const uint8_t *)text, 0, &folded, options) < 0)
        return lower_case(text);
    straighten_quotes((char *)folded);
    return (char *)folded;
}
