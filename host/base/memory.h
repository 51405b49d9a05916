/* The host's own memory. Running out of it ends the process: inputs have stated limits, and the
 * large allocations, which are the back end's, fail with a status instead. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <feint/abi.h>

#include "support/pool.h"

#define COUNT_OF(array) ((int64_t)(sizeof(array) / sizeof *(array)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

__attribute__((noreturn)) void exit_out_of_memory(void);

/* Zeroed, and for free(). */
__attribute__((returns_nonnull)) void *allocate(int64_t count, size_t item_size);

/* For free(). */
__attribute__((returns_nonnull)) char *text_copy(const char *text);
FEINT_PRINTF(1, 2) __attribute__((returns_nonnull)) char *text_format(const char *format, ...);

/* A growing array, which starts zeroed: `LIST(int64_t) ids = {0};`. Free its `items`. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        int64_t count, capacity;                                                                   \
    }

/* Sets the count. New items are not initialised; afterwards `items` is never NULL. */
#define LIST_RESIZE(list, new_count)                                                               \
    ((list).count = (new_count),                                                                   \
     (list).items = reserve((list).items, &(list).capacity, (list).count, sizeof *(list).items))

#define LIST_PUSH(list, ...)                                                                       \
    (LIST_RESIZE(list, (list).count + 1), (list).items[(list).count - 1] = (__VA_ARGS__))

__attribute__((returns_nonnull)) void *reserve(void *items, int64_t *capacity, int64_t count,
                                               size_t item_size);

/* From a pool, and aligned for any type. `pool_take` does not initialise. */
__attribute__((returns_nonnull)) void *pool_take(pool *from, size_t bytes);
__attribute__((returns_nonnull)) void *pool_zeroed(pool *from, int64_t count, size_t item_size);
__attribute__((returns_nonnull)) char *pool_text(pool *from, const char *text, size_t length);
FEINT_PRINTF(2, 3)
__attribute__((returns_nonnull)) char *pool_format(pool *from, const char *format, ...);

#endif
