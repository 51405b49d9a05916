#include "support/lines.h"

#include <string.h>

feint_status lines_open(lines *file, const feint_host *host, const char *encoding, uint32_t flags,
                        const char *path_format, ...)
{
    *file = (lines){.host = host};
    va_list arguments;
    va_start(arguments, path_format);
    const int path_length = vsnprintf(file->path, sizeof file->path, path_format, arguments);
    va_end(arguments);
    if (path_length >= (int)sizeof file->path)
        return feint_fail(host, FEINT_BAD_INPUT, "this path is too long: %s", file->path);

    char *text;
    int64_t length;
    FEINT_TRY(host->read_text_as(host, file->path, encoding, flags, &text, &length));
    file->text = file->next = text;
    file->end = text + length;
    return FEINT_OK;
}

char *lines_next(lines *file)
{
    char *line = file->next;
    if (line == file->end)
        return NULL;
    file->next += cut_line(line, file->end) + 1; /* the host ends every line */
    file->number++;
    return line;
}

void lines_close(lines *file)
{
    if (file->text)
        file->host->release_text(file->host, file->text);
    file->text = file->next = file->end = NULL;
}

void lines_show_progress(const lines *file, int64_t number, const char *at)
{
    enum { LINES_BETWEEN_REPORTS = 1024 };
    if (number % LINES_BETWEEN_REPORTS == 0)
        file->host->progress(file->host, file->path, "B", at - file->text, file->end - file->text);
}

int64_t cut_line(char *text, const char *end)
{
    char *line_end = memchr(text, '\n', (size_t)(end - text));
    if (line_end)
        *line_end = '\0';
    return (line_end ? line_end : end) - text;
}

int64_t count_line_ends(const char *from, const char *to)
{
    int64_t count = 0;
    for (; from < to && (from = memchr(from, '\n', (size_t)(to - from))); from++)
        count++;
    return count;
}

void say_at(const lines *file, int64_t line, const char *format, ...)
{
    char reason[768];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    feint_say(file->host, FEINT_ERROR, "%s:%" PRId64 ": %s", file->path, line, reason);
}
