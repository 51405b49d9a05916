#include "audit/result_cache.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 };

/* The key's slot, or the empty one where it belongs. */
static const cached_result **slot_of(const cache_generation *in, text_key key)
{
    const uint64_t mask = (uint64_t)in->capacity - 1;
    uint64_t at = key.halves[0] & mask;
    while (in->slots[at] && memcmp(&in->slots[at]->key, &key, sizeof key) != 0)
        at = (at + 1) & mask;
    return &in->slots[at];
}

static const cached_result *look_up(const cache_generation *in, text_key key)
{
    return in->count > 0 ? *slot_of(in, key) : NULL;
}

static void grow_table(cache_generation *full)
{
    const cached_result **before = full->slots;
    const int64_t capacity = full->capacity;
    full->capacity = MAX(2 * capacity, FIRST_CAPACITY);
    full->slots = allocate(full->capacity, sizeof(cached_result *));
    full->bytes += (full->capacity - capacity) * (int64_t)sizeof(cached_result *);
    for (int64_t i = 0; i < capacity; i++)
        if (before[i])
            *slot_of(full, before[i]->key) = before[i];
    free(before);
}

static const cached_result *insert(cache_generation *into, text_key key, const float *values,
                                   int64_t count)
{
    if (2 * into->count >= into->capacity)
        grow_table(into);
    const size_t bytes = sizeof(cached_result) + (size_t)count * sizeof *values;
    cached_result *made = pool_take(&into->memory, bytes);
    made->key = key;
    made->count = count;
    if (count > 0)
        memcpy(made->values, values, (size_t)count * sizeof *values);
    into->count++;
    into->bytes += (int64_t)bytes;
    return *slot_of(into, key) = made;
}

const cached_result *cache_find(result_cache *in, text_key key)
{
    const cached_result *found = look_up(&in->young, key);
    if (found || !(found = look_up(&in->old, key)))
        return found;
    return insert(&in->young, key, found->values, found->count);
}

void cache_add(result_cache *to, text_key key, const float *values, int64_t count)
{
    if (!cache_find(to, key))
        insert(&to->young, key, values, count);
}

static void generation_free(cache_generation *freed)
{
    free(freed->slots);
    pool_free(&freed->memory);
}

void cache_trim(result_cache *trimmed, int64_t bytes)
{
    if (trimmed->young.bytes <= bytes)
        return;
    generation_free(&trimmed->old);
    *trimmed = (result_cache){.old = trimmed->young};
}

void cache_clear(result_cache *cleared)
{
    generation_free(&cleared->young);
    generation_free(&cleared->old);
    *cleared = (result_cache){0};
}
