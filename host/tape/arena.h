/* Device memory for one batch's tensors. Once it has seen the largest batch it allocates no more.
 * Memory may be reused at once, because the device does its work in order. */
#ifndef TAPE_ARENA_H
#define TAPE_ARENA_H

#include "tape/device.h"

typedef struct span {
    char *start;
    int64_t bytes;
} span;

typedef struct arena_mark {
    int64_t chunk, used;
} arena_mark;

/* Starts zeroed but for its device. */
typedef struct arena {
    const device *device;
    LIST(span) chunks;
    LIST(span) spare; /* given back since the last reset */
    span small;       /* what is left of the block for small pieces */
    arena_mark top;
} arena;

/* Before anything is taken: on the host, begins with up to this much room. It costs nothing until
 * it is touched, and an arena that has to grow touches its memory twice. */
feint_status arena_reserve(arena *from, int64_t bytes);

feint_status arena_take(arena *from, int64_t bytes, void **memory);

/* Makes this memory available again before the next reset. */
void arena_give_back(arena *to, void *memory, int64_t bytes);

/* Frees for reuse all that was taken since `top` had this value. */
void arena_rewind(arena *from, arena_mark mark);

/* Frees everything for reuse. */
feint_status arena_reset(arena *from);

void arena_free(arena *from);

#endif
