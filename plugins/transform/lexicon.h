/* The probability t(target word | source word), for the words that share a sentence pair. */
#ifndef TRANSFORM_LEXICON_H
#define TRANSFORM_LEXICON_H

#include <feint/host.h>

#include "bitext.h"

/* Sums over threads are kept in fixed point: adding integers gives the same bits in any order. */
#define FIXED_ONE 0x1p30

typedef struct translation {
    int32_t target; /* -1 in a free slot */
    double probability;
    int64_t count; /* expected, in fixed point */
} translation;

/* A small hash table for each source word, and a last one for the null word. */
typedef struct lexicon {
    translation *slots;
    int64_t *starts; /* of each table in `slots`, and then their end */
    int32_t null_word;
} lexicon;

/* All probabilities start equal. It refuses pairs for which it would not fit in memory. Free it
 * either way. */
feint_status lexicon_build(lexicon *built, const bitext *pairs, const feint_host *host);

/* The translation, or the free slot where it belongs. */
static inline translation *lexicon_find(const lexicon *in, int32_t source, int32_t target)
{
    translation *slots = in->slots + in->starts[source];
    const uint64_t size = (uint64_t)(in->starts[source + 1] - in->starts[source]);
    uint64_t at = ((uint32_t)target * 0x9e3779b9U * size) >> 32;
    while (slots[at].target != target && slots[at].target >= 0)
        at = at + 1 < size ? at + 1 : 0;
    return &slots[at];
}

/* Turns the counts into probabilities by variational Bayes, and zeroes them. */
void lexicon_update(lexicon *words, int threads);

void lexicon_free(lexicon *words);

#endif
