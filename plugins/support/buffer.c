#include "support/buffer.h"

#include <feint/dataset.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "support/grow.h"
#include "support/letters.h"

/* Lengthens the text, and gives the new part's place; NULL on failure. */
static char *extend(buffer *to, int64_t length)
{
    if (to->failed || length < 0 || !grow(to->bytes, to->capacity, to->length + length + 1)) {
        to->failed = true;
        return NULL;
    }
    to->length += length;
    to->bytes[to->length] = '\0';
    return to->bytes + to->length - length;
}

void buffer_add(buffer *to, const char *bytes, int64_t length)
{
    char *room = extend(to, length);
    if (room)
        memcpy(room, bytes, (size_t)length);
}

void buffer_put(buffer *to, const char *text)
{
    buffer_add(to, text, (int64_t)strlen(text));
}

void buffer_repeat(buffer *to, const char *text, int64_t times)
{
    for (int64_t i = 0; i < times; i++)
        buffer_put(to, text);
}

void buffer_format(buffer *to, const char *format, ...)
{
    va_list measured, written;
    va_start(measured, format);
    va_copy(written, measured);
    const int length = vsnprintf(NULL, 0, format, measured);
    char *room = extend(to, length);
    if (room)
        (void)vsnprintf(room, (size_t)length + 1, format, written);
    va_end(written);
    va_end(measured);
}

static bool is_layout(int32_t code_point)
{
    return (code_point >= '\t' && code_point <= '\r') || code_point == 0x2028 ||
           code_point == 0x2029;
}

void buffer_escape(buffer *to, const char *text, escape_map escapes)
{
    for (const char *end = text + strlen(text); text < end;) {
        int32_t code_point;
        const int64_t width = utf8proc_iterate((const uint8_t *)text, end - text, &code_point);
        if (width > 0 && is_layout(code_point))
            buffer_put(to, " ");
        else if (*text == *FEINT_TEXT_SEPARATOR)
            buffer_put(to, " \u2016 ");
        else if (width <= 0 || is_control(code_point))
            buffer_put(to, "\uFFFD");
        else if (width == 1 && escapes && escapes[code_point])
            buffer_put(to, escapes[code_point]);
        else
            buffer_add(to, text, width);
        text += width > 0 ? width : 1;
    }
}

const char *buffer_text(const buffer *of)
{
    return of->length > 0 ? of->bytes : "";
}

void buffer_clear(buffer *emptied)
{
    emptied->length = 0;
}

void buffer_free(buffer *freed)
{
    free(freed->bytes);
    *freed = (buffer){0};
}
