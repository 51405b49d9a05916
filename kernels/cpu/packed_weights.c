#include "cpu/packed_weights.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/memory.h"
#include "support/grow.h"

enum {
    LEAST_ELEMENTS = 1 << 14, /* a smaller weight is packed within the cache, at little cost */
    MOST_ROWS = 256,          /* with more, packing in f32 is under 3% of a product */
    USES_TO_KEEP = 4,         /* a new copy's page faults cost as much as a few packings */
    MOST_WEIGHTS = 4096,
    SPARE_FLOATS = 8 << 20,
};
#define SPARE_SHARE 0.3 /* of the weights, which copies may take beside SPARE_FLOATS */

static bool is_within(mapped_file file, const void *address)
{
    return (uintptr_t)address - (uintptr_t)file.start < (uintptr_t)file.bytes;
}

static bool is_mapped(const packed_weights *all, const float *data)
{
    for (int64_t i = 0; i < all->file_count; i++)
        if (is_within(all->files[i], data))
            return true;
    return false;
}

static bool is_replaced(const packed_weights *all, const float *data)
{
    for (int64_t i = 0; i < all->count; i++)
        if (all->items[i].of.data == data && all->items[i].is_free)
            return true;
    return false;
}

static packed_weight *find(packed_weights *all, const product *p, int64_t floats)
{
    bool is_new = true;
    for (int64_t i = 0; i < all->count; i++) {
        packed_weight *w = &all->items[i];
        if (w->of.data != p->b.data)
            continue;
        if (w->of.stride == p->b.stride && w->of.is_transposed == p->b.is_transposed &&
            w->depth == p->depth && w->columns == p->columns && w->in_bf16 == p->in_bf16)
            return w;
        is_new = false;
    }
    if (all->count == MOST_WEIGHTS || !grow(all->items, all->capacity, all->count + 1))
        return NULL;
    all->floats_seen += is_new ? p->depth * p->columns : 0;
    all->items[all->count] = (packed_weight){.of = p->b,
                                             .depth = p->depth,
                                             .columns = p->columns,
                                             .in_bf16 = p->in_bf16,
                                             .floats = floats};
    return &all->items[all->count++];
}

static void drop_copy(packed_weights *all, packed_weight *w)
{
    if (w->cells && !w->is_free)
        all->floats_spent -= w->floats;
    memory_release(w->cells);
    w->cells = NULL;
    w->is_current = w->is_free = false;
}

static void make_copy(packed_weights *all, packed_weight *w)
{
    const bool is_free = is_mapped(all, w->of.data) && !is_replaced(all, w->of.data);
    const double allowed = SPARE_FLOATS + SPARE_SHARE * (double)all->floats_seen;
    if (!is_free && (double)(all->floats_spent + w->floats) > allowed)
        return;
    w->cells = memory_allocate(w->floats * (int64_t)sizeof(float));
    w->is_free = w->cells && is_free;
    if (w->cells && !is_free)
        all->floats_spent += w->floats;
}

packed_weight *packed_weights_use(packed_weights *all, const product *p, uint64_t version,
                                  int64_t floats)
{
    packed_weight *w =
        version > 0 && p->depth * p->columns >= LEAST_ELEMENTS ? find(all, p, floats) : NULL;
    if (!w)
        return NULL;
    if (w->version != version) {
        if (w->uses < USES_TO_KEEP) /* else it is a recurrent weight, and will be used as often */
            drop_copy(all, w);
        w->version = version;
        w->uses = 0;
        w->is_current = false;
    }
    w->uses += p->in_bf16 || p->rows <= MOST_ROWS;
    if (!w->cells && w->uses >= USES_TO_KEEP)
        make_copy(all, w);
    return w->cells ? w : NULL;
}

/* The mapping is read-only, so a page that is read again comes back as it was. */
void packed_weights_unload(const packed_weights *all, const product *p)
{
    if (all->file_count == 0 || !is_replaced(all, p->b.data))
        return;
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *start = (char *)p->b.data - (uintptr_t)p->b.data % page;
    const char *last = (const char *)factor_from(p->b, p->depth - 1, p->columns - 1).data;
    (void)madvise(start, (size_t)(last - start), MADV_DONTNEED);
}

void *packed_weights_map(packed_weights *all, int file, int64_t bytes)
{
    if (!grow(all->files, all->file_capacity, all->file_count + 1))
        return NULL;
    void *start = mmap(NULL, (size_t)bytes, PROT_READ, MAP_PRIVATE, file, 0);
    if (start == MAP_FAILED)
        return NULL;
    all->files[all->file_count++] = (mapped_file){start, bytes};
    return start;
}

static void forget_weights_in(packed_weights *all, mapped_file file)
{
    for (int64_t i = all->count - 1; i >= 0; i--) {
        if (is_within(file, all->items[i].of.data)) {
            drop_copy(all, &all->items[i]);
            all->items[i] = all->items[--all->count];
        }
    }
}

bool packed_weights_unmap(packed_weights *all, void *memory)
{
    for (int64_t i = 0; i < all->file_count; i++) {
        if (all->files[i].start == memory) {
            forget_weights_in(all, all->files[i]);
            (void)munmap(memory, (size_t)all->files[i].bytes);
            all->files[i] = all->files[--all->file_count];
            return true;
        }
    }
    return false;
}

void packed_weights_free(packed_weights *all)
{
    for (int64_t i = 0; i < all->count; i++)
        memory_release(all->items[i].cells);
    free(all->items);
    free(all->files);
}
