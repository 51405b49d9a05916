#include "ngrams.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "support/grow.h"
#include "support/hash.h"

/* One of the hypothesis's distinct n-grams, in an open hash table. */
struct ngram_slot {
    uint64_t fingerprint;
    int64_t count; /* in the hypothesis; 0 if the slot is free */
    int64_t matched;
    int64_t reference; /* the latest that has it */
    int64_t seen;      /* in that reference */
};

/* Mixes the hash, so that all its bits are good for choosing a slot. */
static uint64_t symbol_of(const char *bytes, size_t length)
{
    return feint_random_key(hash_bytes(bytes, length), 0);
}

static size_t unit_length(const char *text, ngram_unit unit)
{
    if (unit == NGRAM_WORDS)
        return strlen(text);
    size_t length = 1;
    while ((text[length] & 0xc0) == 0x80)
        length++;
    return length;
}

void ngrams_clear(ngrams *set)
{
    set->sentences = 0;
}

/* Keeps the table at most half full. A sentence's is emptier, which spares most collisions. */
static bool make_slots(ngrams *set, int64_t symbols)
{
    set->slot_count = 1;
    while (set->slot_count <= (symbols < 1024 ? 4 : 2) * symbols)
        set->slot_count *= 2;
    return grow(set->slots, set->slot_capacity, set->slot_count);
}

bool ngrams_add(ngrams *set, const char *sentence, ngram_unit unit)
{
    if (!words_split(&set->split, sentence) ||
        !grow(set->starts, set->start_capacity, set->sentences + 2))
        return false;
    set->starts[0] = 0;
    int64_t end = set->starts[set->sentences];
    if (!grow(set->symbols, set->symbol_capacity, end + (int64_t)strlen(sentence)))
        return false;
    for (int64_t word = 0; word < set->split.count; word++)
        for (const char *text = set->split.items[word]; *text;) {
            const size_t length = unit_length(text, unit);
            set->symbols[end++] = symbol_of(text, length);
            text += length;
        }
    set->starts[++set->sentences] = end;
    return set->sentences > 1 || make_slots(set, end);
}

const uint64_t *ngrams_symbols(const ngrams *set, int64_t sentence)
{
    return set->symbols + set->starts[sentence];
}

int64_t ngrams_count(const ngrams *set, int64_t sentence, int64_t order)
{
    const int64_t length = set->starts[sentence + 1] - set->starts[sentence];
    return length < order ? 0 : length - order + 1;
}

/* The slot that holds an n-gram, or else the free one that would. */
static struct ngram_slot *find_slot(ngrams *set, const uint64_t *symbols, int64_t order)
{
    uint64_t fingerprint = 0;
    for (int64_t i = 0; i < order; i++)
        fingerprint = (fingerprint + symbols[i]) * 0x9e3779b97f4a7c15ULL;
    for (uint64_t at = fingerprint >> 32;; at++) {
        struct ngram_slot *slot = &set->slots[at & (uint64_t)(set->slot_count - 1)];
        if (slot->count == 0 || slot->fingerprint == fingerprint) {
            slot->fingerprint = fingerprint;
            return slot;
        }
    }
}

int64_t ngrams_matches(ngrams *set, int64_t order, int64_t first, int64_t last)
{
    memset(set->slots, 0, (size_t)set->slot_count * sizeof *set->slots);
    for (int64_t i = 0, count = ngrams_count(set, 0, order); i < count; i++)
        find_slot(set, set->symbols + i, order)->count++;

    int64_t matches = 0;
    for (int64_t reference = first; reference <= last; reference++)
        for (int64_t i = 0, count = ngrams_count(set, reference, order); i < count; i++) {
            struct ngram_slot *slot = find_slot(set, ngrams_symbols(set, reference) + i, order);
            slot->seen = slot->reference == reference ? slot->seen + 1 : 1;
            slot->reference = reference;
            if (slot->seen > slot->matched && slot->seen <= slot->count) {
                slot->matched++;
                matches++;
            }
        }
    return matches;
}

void ngrams_free(ngrams *set)
{
    free(set->starts);
    free(set->symbols);
    free(set->slots);
    words_free(&set->split);
    *set = (ngrams){0};
}
