#include "tape/arena.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 64,
    LEAST_CHUNK = 1 << 20,
    LEAST_SPARE = 1 << 15, /* smaller pieces are not worth the search */
};

static int64_t aligned(int64_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static int64_t total_bytes(const arena *from)
{
    int64_t total = 0;
    for (int64_t i = 0; i < from->chunks.count; i++)
        total += from->chunks.items[i].bytes;
    return total;
}

static feint_status add_chunk(arena *to, int64_t bytes)
{
    void *memory;
    FEINT_TRY(device_allocate(to->device, bytes, &memory));
    LIST_PUSH(to->chunks, (span){memory, bytes});
    return FEINT_OK;
}

/* The latest piece that fits, as the likeliest to be in a cache. */
static void *take_spare(arena *from, int64_t bytes)
{
    for (int64_t i = from->spare.count - 1; i >= 0; i--) {
        span *piece = &from->spare.items[i];
        if (piece->bytes < bytes)
            continue;
        char *memory = piece->start;
        *piece = (span){memory + bytes, piece->bytes - bytes};
        if (piece->bytes < LEAST_SPARE)
            *piece = from->spare.items[--from->spare.count];
        return memory;
    }
    return NULL;
}

feint_status arena_take(arena *from, int64_t bytes, void **memory)
{
    bytes = aligned(bytes);
    if (bytes >= LEAST_SPARE && (*memory = take_spare(from, bytes)))
        return FEINT_OK;
    for (arena_mark *top = &from->top;; *top = (arena_mark){top->chunk + 1, 0}) {
        if (top->chunk == from->chunks.count)
            FEINT_TRY(add_chunk(from, MAX(bytes, aligned(total_bytes(from) / 4) + LEAST_CHUNK)));
        const span chunk = from->chunks.items[top->chunk];
        if (bytes <= chunk.bytes - top->used) {
            *memory = chunk.start + top->used;
            top->used += bytes;
            return FEINT_OK;
        }
    }
}

void arena_give_back(arena *to, void *memory, int64_t bytes)
{
    if (bytes >= LEAST_SPARE)
        LIST_PUSH(to->spare, (span){memory, aligned(bytes)});
}

void arena_rewind(arena *from, arena_mark mark)
{
    from->top = mark;
    from->spare.count = 0;
}

static void release_chunks(arena *from)
{
    while (from->chunks.count > 0)
        device_release(from->device, from->chunks.items[--from->chunks.count].start);
}

feint_status arena_reset(arena *from)
{
    arena_rewind(from, (arena_mark){0, 0});
    if (from->chunks.count <= 1)
        return FEINT_OK;
    const int64_t total = total_bytes(from);
    release_chunks(from);
    /* Room to spare saves growing again. On the host it costs nothing until it is touched. */
    return add_chunk(from, aligned(total + total / (from->device->host_memory ? 2 : 8)));
}

void arena_free(arena *from)
{
    release_chunks(from);
    free(from->chunks.items);
    free(from->spare.items);
}
