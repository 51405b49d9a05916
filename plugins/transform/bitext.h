/* Sentence pairs as numbers, for the aligner. */
#ifndef TRANSFORM_BITEXT_H
#define TRANSFORM_BITEXT_H

#include "support/text_set.h"

/* One side of the pairs. Words are numbered from 0 as they first appear. */
typedef struct language {
    int32_t *words;  /* of all sentences, one after another */
    int64_t *starts; /* of each sentence in `words`, and then their end */
    int64_t sentence_count;
    int32_t vocabulary;

    text_set spellings;
    int64_t word_capacity, start_capacity;
} language;

/* Starts zeroed. */
typedef struct bitext {
    language source, target;
} bitext;

/* False if memory ran out. */
bool language_add(language *side, const char *const *sentence, int64_t count);

static inline int32_t sentence_length(const language *side, int64_t sentence)
{
    return (int32_t)(side->starts[sentence + 1] - side->starts[sentence]);
}

static inline const int32_t *sentence_words(const language *side, int64_t sentence)
{
    return side->words + side->starts[sentence];
}

void bitext_free(bitext *pairs);

#endif
