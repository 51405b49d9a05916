#include "base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pool_block {
    struct pool_block *next;
    size_t size;
    alignas(max_align_t) char bytes[];
};

static void *or_exit(void *memory)
{
    if (!memory) {
        (void)fputs("feint: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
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
    if (items && count <= *capacity)
        return items;
    *capacity = count + count / 2 + 8;
    return or_exit(reallocarray(items, (size_t)*capacity, item_size));
}

static void add_block(pool *from, size_t size)
{
    struct pool_block *block = or_exit(malloc(sizeof *block + size));
    block->next = from->blocks;
    block->size = size;
    from->blocks = block;
    from->used = 0;
}

void *pool_take(pool *from, size_t bytes)
{
    const size_t unit = alignof(max_align_t);
    bytes = (bytes + unit - 1) / unit * unit;
    if (!from->blocks || bytes > from->blocks->size - from->used)
        add_block(from, MAX(bytes, from->blocks ? 2 * from->blocks->size : 2048));
    from->used += bytes;
    return from->blocks->bytes + from->used - bytes;
}

void *pool_zeroed(pool *from, int64_t count, size_t item_size)
{
    const size_t bytes = (size_t)count * item_size;
    return memset(pool_take(from, bytes), 0, bytes);
}

char *pool_text(pool *from, const char *text, size_t length)
{
    char *copy = memcpy(pool_take(from, length + 1), text, length);
    copy[length] = '\0';
    return copy;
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

void pool_reset(pool *from)
{
    if (from->blocks && from->blocks->next) {
        size_t total = 0;
        for (const struct pool_block *block = from->blocks; block; block = block->next)
            total += block->size;
        pool_free(from);
        add_block(from, total);
    }
    from->used = 0;
}

void pool_free(pool *from)
{
    while (from->blocks) {
        struct pool_block *next = from->blocks->next;
        free(from->blocks);
        from->blocks = next;
    }
    from->used = 0;
}
