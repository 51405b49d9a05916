#include "base/names.h"

#include <string.h>

int64_t names_add(names *set, const char *name)
{
    const int64_t number = text_set_add(&set->list, name);
    if (number < 0)
        exit_out_of_memory();
    return number;
}

int64_t names_find(const names *set, const char *name)
{
    return text_set_find(&set->list, name);
}

void names_free(names *set)
{
    text_set_free(&set->list);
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
