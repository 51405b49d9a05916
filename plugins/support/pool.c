#include "support/pool.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 2048 };

struct pool_block {
    struct pool_block *next;
    size_t size;
    alignas(max_align_t) char bytes[];
};

static bool add_block(pool *to, size_t size)
{
    struct pool_block *block = malloc(sizeof *block + size);
    if (!block)
        return false;
    block->next = to->blocks;
    block->size = size;
    to->blocks = block;
    to->used = 0;
    return true;
}

void *pool_try_take(pool *from, size_t bytes)
{
    const size_t unit = alignof(max_align_t);
    bytes = (bytes + unit - 1) / unit * unit;
    if (!from->blocks || bytes > from->blocks->size - from->used) {
        const size_t usual = from->blocks ? 2 * from->blocks->size : FIRST_BLOCK_BYTES;
        if (!add_block(from, bytes > usual ? bytes : usual))
            return NULL;
    }
    from->used += bytes;
    return from->blocks->bytes + from->used - bytes;
}

char *pool_try_text(pool *from, const char *text, size_t length)
{
    char *copy = pool_try_take(from, length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

void pool_reset(pool *from)
{
    if (from->blocks && from->blocks->next) {
        size_t total = 0;
        for (const struct pool_block *block = from->blocks; block; block = block->next)
            total += block->size;
        pool_free(from);
        (void)add_block(from, total); /* if this fails, the pool starts afresh */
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
