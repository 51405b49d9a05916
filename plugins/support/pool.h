/* Many small allocations that are freed together. */
#ifndef SUPPORT_POOL_H
#define SUPPORT_POOL_H

#include <stddef.h>

/* Starts zeroed. */
typedef struct pool {
    struct pool_block *blocks;
    size_t used; /* of the first block */
} pool;

/* Not initialised, and aligned for any type. NULL if memory ran out. */
void *pool_try_take(pool *from, size_t bytes);

/* A copy of `length` bytes, ended by NUL. NULL if memory ran out. */
char *pool_try_text(pool *from, const char *text, size_t length);

/* Ends every allocation, but keeps room for as many again. */
void pool_reset(pool *from);
void pool_free(pool *from);

#endif
