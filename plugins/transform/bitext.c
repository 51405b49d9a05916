#include "bitext.h"

#include <feint/random.h>
#include <stdlib.h>

#include "support/grow.h"

struct numbered_word {
    const char *word; /* NULL in a free slot */
    int32_t number;
};

static struct numbered_word *find_slot(struct numbered_word *slots, int64_t count, const char *word)
{
    uint64_t at = feint_random_key((uintptr_t)word, 0) & (count - 1);
    while (slots[at].word && slots[at].word != word)
        at = (at + 1) & (count - 1);
    return &slots[at];
}

/* Keeps at least half of the slots free. */
static bool make_room(language *side)
{
    if (2 * (int64_t)side->vocabulary < side->slot_count)
        return true;
    const int64_t count = side->slot_count ? 2 * side->slot_count : 64;
    struct numbered_word *slots = calloc((size_t)count, sizeof *slots);
    if (!slots)
        return false;
    for (int64_t i = 0; i < side->slot_count; i++)
        if (side->slots[i].word)
            *find_slot(slots, count, side->slots[i].word) = side->slots[i];
    free(side->slots);
    side->slots = slots;
    side->slot_count = count;
    return true;
}

bool language_add(language *side, const char *const *sentence, int64_t count)
{
    const int64_t start = side->sentence_count ? side->starts[side->sentence_count] : 0;
    if (!grow(side->words, side->word_capacity, start + count) ||
        !grow(side->starts, side->start_capacity, side->sentence_count + 2))
        return false;
    for (int64_t i = 0; i < count; i++) {
        if (!make_room(side))
            return false;
        struct numbered_word *slot = find_slot(side->slots, side->slot_count, sentence[i]);
        if (!slot->word)
            *slot = (struct numbered_word){sentence[i], side->vocabulary++};
        side->words[start + i] = slot->number;
    }
    side->starts[side->sentence_count] = start;
    side->starts[++side->sentence_count] = start + count;
    return true;
}

static void language_free(language *side)
{
    free(side->words);
    free(side->starts);
    free(side->slots);
    *side = (language){0};
}

void bitext_free(bitext *pairs)
{
    language_free(&pairs->source);
    language_free(&pairs->target);
}
