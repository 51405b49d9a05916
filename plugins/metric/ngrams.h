/* Counts the n-grams that a hypothesis shares with its references. Words and n-grams are compared
 * by 64-bit fingerprints, so nothing is allocated for each. */
#ifndef METRIC_NGRAMS_H
#define METRIC_NGRAMS_H

#include "support/words.h"

/* White space separates words, and is no character. */
typedef enum ngram_unit { NGRAM_WORDS, NGRAM_CHARACTERS } ngram_unit;

/* Sentence 0 is the hypothesis, and the others are references. Starts zeroed. */
typedef struct ngrams {
    int64_t sentences;
    int64_t *starts; /* [sentences + 1], in `symbols` */
    int64_t start_capacity;
    uint64_t *symbols;
    int64_t symbol_capacity;
    struct ngram_slot *slots;
    int64_t slot_count; /* a power of two */
    int64_t slot_capacity;
    words split;
} ngrams;

/* Forgets the sentences, and keeps their room. */
void ngrams_clear(ngrams *set);

/* False if memory ran out. */
bool ngrams_add(ngrams *set, const char *sentence, ngram_unit unit);

/* A sentence's units, equal where the text is. */
const uint64_t *ngrams_symbols(const ngrams *set, int64_t sentence);

/* How many n-grams of an order a sentence has; for order 1, its length. */
int64_t ngrams_count(const ngrams *set, int64_t sentence, int64_t order);

/* How many of the hypothesis's n-grams are in the references `first` to `last`. Each counts at most
 * as often as one of them has it. */
int64_t ngrams_matches(ngrams *set, int64_t order, int64_t first, int64_t last);

void ngrams_free(ngrams *set);

#endif
