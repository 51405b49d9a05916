#include "audit/terminal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "support/buffer.h"
#include "support/letters.h"

FEINT_PRINTF(1, 0) static buffer harmless_text(const char *format, va_list arguments)
{
    char *text;
    buffer escaped = {0};
    if (vasprintf(&text, format, arguments) < 0)
        exit_out_of_memory();
    buffer_escape(&escaped, text, NULL);
    free(text);
    return escaped;
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer line = harmless_text(format, arguments);
    va_end(arguments);
    while (line.length > 0 && line.bytes[line.length - 1] == ' ')
        line.length--;
    printf("%.*s\n", (int)line.length, buffer_text(&line));
    buffer_free(&line);
}

void print_paragraph(int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer paragraph = harmless_text(format, arguments);
    va_end(arguments);
    const size_t width = (size_t)(LINE_WIDTH - indent);
    for (const char *text = buffer_text(&paragraph); *text;) {
        size_t length = strlen(text);
        const char *space = length > width ? memrchr(text, ' ', width) : NULL;
        length = space ? (size_t)(space - text) : length;
        printf("%*s%.*s\n", indent, "", (int)length, text);
        text += length + (space != NULL);
    }
    buffer_free(&paragraph);
}

int padded_width(const char *text, int columns)
{
    int width = columns + (int)strlen(text);
    while (*text)
        width -= utf8proc_charwidth(next_character(&text));
    return width;
}
