#include "tokenizer/trie.h"

#include <stdlib.h>

#include "support/letters.h"

/* The entry that holds the key, or else the free one where it belongs. */
static pair_entry *place_of(const pair_map *in, int32_t left, int32_t right)
{
    const uint64_t key = (uint64_t)left << 32 | (uint32_t)right;
    for (uint64_t at = (key ^ key >> 21) * 0x9E3779B97F4A7C15ULL >> 32;; at++) {
        pair_entry *entry = &in->entries[at & (uint64_t)(in->capacity - 1)];
        if (entry->number == 0 || (entry->left == left && entry->right == right))
            return entry;
    }
}

static bool double_capacity(pair_map *map)
{
    pair_map larger = {.capacity = map->entries ? 2 * map->capacity : 64, .count = map->count};
    larger.entries = calloc((size_t)larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (int64_t i = 0; map->entries && i < map->capacity; i++)
        if (map->entries[i].number > 0)
            *place_of(&larger, map->entries[i].left, map->entries[i].right) = map->entries[i];
    free(map->entries);
    *map = larger;
    return true;
}

const pair_entry *pair_find(const pair_map *in, int32_t left, int32_t right)
{
    const pair_entry *entry = in->entries ? place_of(in, left, right) : NULL;
    return entry && entry->number > 0 ? entry : NULL;
}

pair_entry *pair_add(pair_map *to, int32_t left, int32_t right)
{
    if (3 * (int64_t)to->count >= 2 * to->capacity && !double_capacity(to))
        return NULL;
    pair_entry *entry = place_of(to, left, right);
    if (entry->number == 0)
        *entry = (pair_entry){left, right, ++to->count, -1};
    return entry;
}

bool trie_add(trie *to, const char *text, int32_t id)
{
    for (int32_t node = TRIE_ROOT; *text;) {
        pair_entry *entry = pair_add(to, node, next_character(&text));
        if (!entry)
            return false;
        node = entry->number;
        if (!*text)
            entry->id = id;
    }
    return true;
}

const pair_entry *trie_walk(const trie *in, const char *text)
{
    const pair_entry *entry = *text ? pair_find(in, TRIE_ROOT, next_character(&text)) : NULL;
    while (entry && *text)
        entry = pair_find(in, entry->number, next_character(&text));
    return entry;
}

int32_t trie_find(const trie *in, const char *text)
{
    const pair_entry *entry = trie_walk(in, text);
    return entry ? entry->id : -1;
}

int32_t trie_longest(const trie *in, int32_t node, slice of, int32_t *length)
{
    int32_t id = -1;
    *length = 0;
    for (int32_t at = 0; at < of.count; at++) {
        const pair_entry *entry = pair_find(in, node, (int32_t)of.codes[at]);
        if (!entry)
            break;
        node = entry->number;
        if (entry->id >= 0) {
            id = entry->id;
            *length = at + 1;
        }
    }
    return id;
}
