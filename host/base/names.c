#include "base/names.h"

#include <stdlib.h>
#include <string.h>

uint64_t hash_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325ULL;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3ULL;
    return hash;
}

static uint32_t *find_slot(const names *set, const char *name)
{
    const uint64_t mask = (uint64_t)set->slot_count - 1;
    const uint64_t hash = hash_text(name);
    uint64_t at = (hash ^ hash >> 32) & mask;
    while (set->slots[at] && strcmp(set->list.items[set->slots[at] - 1], name) != 0)
        at = (at + 1) & mask;
    return &set->slots[at];
}

int64_t names_find(const names *set, const char *name)
{
    return set->slots ? (int64_t)*find_slot(set, name) - 1 : -1;
}

int64_t names_add(names *set, const char *name)
{
    if (2 * set->list.count >= set->slot_count) {
        free(set->slots);
        set->slot_count = MAX(16, 2 * set->slot_count);
        set->slots = allocate(set->slot_count, sizeof *set->slots);
        for (int64_t i = 0; i < set->list.count; i++)
            *find_slot(set, set->list.items[i]) = (uint32_t)i + 1;
    }
    uint32_t *slot = find_slot(set, name);
    if (!*slot) {
        LIST_PUSH(set->list, pool_text(&set->text, name, strlen(name)));
        *slot = (uint32_t)set->list.count;
    }
    return (int64_t)*slot - 1;
}

void names_free(names *set)
{
    free(set->list.items);
    free(set->slots);
    pool_free(&set->text);
    *set = (names){0};
}

enum { LONGEST_COMPARED = 64 };

/* Insertions, deletions, replacements and swaps of neighbours. */
static int64_t edit_distance(const char *a, int64_t a_length, const char *b, int64_t b_length)
{
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};
    for (int64_t i = 0; i <= a_length; i++) {
        for (int64_t j = 0; j <= b_length; j++) {
            int64_t best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void suggest(suggestion *so_far, const char *candidate)
{
    const int64_t wanted_length = (int64_t)strlen(so_far->wanted);
    const int64_t length = (int64_t)strlen(candidate);
    if (MAX(wanted_length, length) > LONGEST_COMPARED)
        return;
    const int64_t distance = edit_distance(so_far->wanted, wanted_length, candidate, length);
    const int near = distance <= MAX(1, wanted_length / 3) ||
                     (wanted_length >= 3 && strstr(candidate, so_far->wanted));
    if (near && (!so_far->best || distance < so_far->distance)) {
        so_far->best = candidate;
        so_far->distance = distance;
    }
}
