#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/grow.h"

void exit_out_of_memory(void)
{
    (void)fputs("feint: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

static void *or_exit(void *memory)
{
    if (!memory)
        exit_out_of_memory();
    return memory;
}

void *allocate(int64_t count, size_t item_size)
{
    return or_exit(calloc((size_t)MAX(count, 1), item_size));
}

char *text_copy(const char *text)
{
    return or_exit(strdup(text));
}

FEINT_PRINTF(1, 0) static char *format_list(const char *format, va_list arguments)
{
    char *text;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void *reserve(void *items, int64_t *capacity, int64_t count, size_t item_size)
{
    return or_exit(grow_array(&items, capacity, count, item_size) ? items : NULL);
}

void *pool_take(pool *from, size_t bytes)
{
    return or_exit(pool_try_take(from, bytes));
}

void *pool_zeroed(pool *from, int64_t count, size_t item_size)
{
    const size_t bytes = (size_t)count * item_size;
    return memset(pool_take(from, bytes), 0, bytes);
}

char *pool_text(pool *from, const char *text, size_t length)
{
    return or_exit(pool_try_text(from, text, length));
}

char *pool_format(pool *from, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    char *copy = pool_text(from, text, strlen(text));
    free(text);
    return copy;
}
