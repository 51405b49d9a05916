#include "base/lines.h"

#include <stdbool.h>
#include <string.h>
#include <utf8proc.h>

const char **split_lines(text_file *file, int64_t *count)
{
    LIST(const char *) lines = {0};
    LIST_RESIZE(lines, 0);
    for (char *line = file->text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        LIST_PUSH(lines, line);
    }
    *count = lines.count;
    return lines.items;
}

static bool is_white_space(int32_t letter)
{
    const utf8proc_bidi_class_t kind =
        (utf8proc_bidi_class_t)utf8proc_get_property(letter)->bidi_class;
    return kind == UTF8PROC_BIDI_CLASS_WS || kind == UTF8PROC_BIDI_CLASS_B ||
           kind == UTF8PROC_BIDI_CLASS_S || utf8proc_category(letter) == UTF8PROC_CATEGORY_ZS;
}

const char *const *split_words(const char *text, pool *memory, int64_t *count)
{
    const char **words = pool_take(memory, (strlen(text) / 2 + 1) * sizeof *words);
    *count = 0;
    for (const char *start = text, *at = text;;) {
        int32_t letter = 0;
        const utf8proc_ssize_t width = utf8proc_iterate((const uint8_t *)at, -1, &letter);
        if (!*at || (width > 0 && is_white_space(letter))) {
            if (at > start)
                words[(*count)++] = pool_text(memory, start, (size_t)(at - start));
            start = at + width;
        }
        if (!*at)
            return words;
        at += MAX(width, 1);
    }
}
