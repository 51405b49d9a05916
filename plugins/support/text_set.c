#include "support/text_set.h"

#include <stdlib.h>
#include <string.h>

#include "support/grow.h"
#include "support/hash.h"

/* The slot that holds the string, or else the free one where it belongs. */
static uint32_t *find_slot(const text_set *set, const char *bytes, size_t length)
{
    const uint64_t hash = hash_bytes(bytes, length);
    for (uint64_t at = hash ^ hash >> 32;; at++) {
        uint32_t *slot = &set->slots[at & (uint64_t)(set->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const char *item = set->items[*slot - 1];
        if (strncmp(item, bytes, length) == 0 && item[length] == '\0')
            return slot;
    }
}

static bool double_slots(text_set *set)
{
    const int64_t count = set->slots ? 2 * set->slot_count : 16;
    uint32_t *slots = calloc((size_t)count, sizeof *slots);
    if (!slots)
        return false;
    free(set->slots);
    set->slots = slots;
    set->slot_count = count;
    for (int64_t i = 0; i < set->count; i++)
        *find_slot(set, set->items[i], strlen(set->items[i])) = (uint32_t)i + 1;
    return true;
}

static int64_t fail_to_add(text_set *set)
{
    set->failed = true;
    return -1;
}

int64_t text_set_find(const text_set *in, const char *text)
{
    return in->slots ? (int64_t)*find_slot(in, text, strlen(text)) - 1 : -1;
}

int64_t text_set_add(text_set *to, const char *text)
{
    if (2 * to->count >= to->slot_count && !double_slots(to))
        return fail_to_add(to);
    const size_t length = strlen(text);
    uint32_t *slot = find_slot(to, text, length);
    if (*slot == 0) {
        const char *copy = pool_try_text(&to->text, text, length);
        if (!copy || !grow(to->items, to->capacity, to->count + 1))
            return fail_to_add(to);
        to->items[to->count++] = copy;
        *slot = (uint32_t)to->count;
    }
    return (int64_t)*slot - 1;
}

void text_set_add_all(text_set *to, const char *const *list)
{
    for (; list && *list; list++)
        text_set_add(to, *list);
}

void text_set_free(text_set *set)
{
    free(set->items);
    free(set->slots);
    pool_free(&set->text);
    *set = (text_set){0};
}
