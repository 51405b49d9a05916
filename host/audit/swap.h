/* Pairs of words that take each other's place, as `audit.swap` lists them: "he/she". */
#ifndef AUDIT_SWAP_H
#define AUDIT_SWAP_H

#include <feint/explainer.h>
#include <stdbool.h>

#include "base/names.h"

/* Starts zeroed. */
typedef struct swaps {
    names words;                 /* in lower case */
    LIST(const char *) partners; /* of those; the first pair that has a word decides */
    pool memory;
} swaps;

/* `pairs` ends in NULL, or is NULL. Free the swaps even on failure. */
feint_status swaps_parse(const char *const *pairs, swaps *parsed);
void swaps_free(swaps *parsed);

/* A word's partner, with the word's capitals and the punctuation at its edges; NULL if it has none.
 */
const char *swap_word(const swaps *pairs, const char *word, pool *memory);

/* Gives each marked word its partner; false if none has one. */
bool swap_marked_words(const swaps *pairs, feint_variant *variant, pool *memory);

#endif
