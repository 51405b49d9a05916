#include "support/words.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "support/grow.h"

bool is_white_space(int32_t code_point)
{
    if (code_point < 0x80)
        return (code_point >= '\t' && code_point <= '\r') ||
               (code_point >= 0x1c && code_point <= ' ');
    const utf8proc_category_t category = utf8proc_category(code_point);
    return code_point == 0x85 || category == UTF8PROC_CATEGORY_ZS ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

int64_t cut_words(char *text, int64_t length, const char **items)
{
    int64_t count = 0;
    bool in_word = false;
    for (int64_t at = 0; at < length;) {
        int32_t code_point = (unsigned char)text[at];
        int64_t width = 1;
        if (code_point >= 0x80)
            width = utf8proc_iterate((const uint8_t *)text + at, length - at, &code_point);
        const bool space = width > 0 && is_white_space(code_point);
        if (space)
            text[at] = '\0';
        else if (!in_word)
            items[count++] = text + at;
        in_word = !space;
        at += width > 0 ? width : 1;
    }
    return count;
}

bool words_split(words *into, const char *line)
{
    const int64_t length = (int64_t)strlen(line);
    into->count = 0;
    if (!grow(into->text, into->text_capacity, length + 1) ||
        !grow(into->items, into->capacity, length / 2 + 1))
        return false;
    memcpy(into->text, line, (size_t)length + 1);
    into->count = cut_words(into->text, length, into->items);
    return true;
}

void words_free(words *list)
{
    free(list->items);
    free(list->text);
    *list = (words){0};
}
