#include "tape/arena.h"

#include <stdlib.h>

#include "base/machine.h"

enum {
    ALIGNMENT = 64,
    LEAST_CHUNK = 1 << 20,
    SMALL = 1 << 15, /* pieces below this size are not worth reusing */
    SMALL_BLOCK = 1 << 18,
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
    /* The margin keeps pieces of different chunks from being neighbours. */
    FEINT_TRY(device_allocate(to->device, bytes + ALIGNMENT, &memory));
    LIST_PUSH(to->chunks, (span){memory, bytes});
    return FEINT_OK;
}

feint_status arena_reserve(arena *from, int64_t bytes)
{
    if (!from->device->host_memory || bytes < LEAST_CHUNK || usable_address_space() < INT64_MAX)
        return FEINT_OK;
    const int64_t most = usable_memory() / 4;
    return add_chunk(from, aligned(MIN(bytes, most)));
}

static void *cut(span *from, int64_t bytes)
{
    *from = (span){from->start + bytes, from->bytes - bytes};
    return from->start - bytes;
}

/* The latest piece that fits, as the likeliest to be in a cache. */
static void *take_spare(arena *from, int64_t bytes)
{
    for (int64_t i = from->spare.count - 1; i >= 0; i--)
        if (from->spare.items[i].bytes >= bytes)
            return cut(&from->spare.items[i], bytes);
    return NULL;
}

static feint_status take_large(arena *from, int64_t bytes, void **memory)
{
    if ((*memory = take_spare(from, bytes)))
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

/* Small pieces share blocks, so that they do not stand between large ones that could merge. */
feint_status arena_take(arena *from, int64_t bytes, void **memory)
{
    bytes = aligned(bytes);
    if (bytes >= SMALL)
        return take_large(from, bytes, memory);
    if (from->small.bytes <= bytes) {
        FEINT_TRY(take_large(from, SMALL_BLOCK, memory));
        from->small = (span){*memory, SMALL_BLOCK};
    }
    *memory = cut(&from->small, bytes);
    return FEINT_OK;
}

void arena_give_back(arena *to, void *memory, int64_t bytes)
{
    span piece = {memory, aligned(bytes)};
    if (piece.bytes < SMALL)
        return;
    int64_t kept = 0;
    for (int64_t i = 0; i < to->spare.count; i++) {
        const span *other = &to->spare.items[i];
        if (other->start + other->bytes == piece.start || piece.start + piece.bytes == other->start)
            piece = (span){MIN(piece.start, other->start), piece.bytes + other->bytes};
        else if (other->bytes > 0)
            to->spare.items[kept++] = *other;
    }
    to->spare.count = kept;
    LIST_PUSH(to->spare, piece);
}

void arena_rewind(arena *from, arena_mark mark)
{
    from->top = mark;
    from->spare.count = 0;
    from->small = (span){0};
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
