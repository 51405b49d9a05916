#include "base/lines.h"

#include <string.h>

#include "support/lines.h"
#include "support/words.h"

const char **split_lines(text_file *file, int64_t *count)
{
    char *line = file->text;
    const char *end = line + file->length;
    *count = count_line_ends(line, end);
    const char **items = allocate(*count, sizeof *items);
    for (int64_t i = 0; i < *count; i++) {
        items[i] = line;
        line += cut_line(line, end) + 1;
    }
    return items;
}

const char *const *split_words(const char *text, pool *memory, int64_t *count)
{
    const size_t length = strlen(text);
    const char **items = pool_take(memory, (length / 2 + 1) * sizeof *items);
    *count = cut_words(pool_text(memory, text, length), (int64_t)length, items);
    return items;
}
