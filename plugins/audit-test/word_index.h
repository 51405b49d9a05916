/* The words of some texts, and where each occurs. */
#ifndef AUDIT_TEST_WORD_INDEX_H
#define AUDIT_TEST_WORD_INDEX_H

#include "support/text_set.h"

typedef struct occurrence {
    int64_t word, text;
    int64_t first, length; /* in that text's bytes */
} occurrence;

/* Starts zeroed. Words are compared without case; punctuation is no word. */
typedef struct word_index {
    text_set words;
    occurrence *items; /* by word, then by text and place */
    int64_t count, capacity;
} word_index;

/* False if memory ran out. Free it even so. */
bool word_index_build(word_index *into, const char *const *texts, int64_t count);
void word_index_free(word_index *freed);

#endif
