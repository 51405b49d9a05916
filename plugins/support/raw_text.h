/* Splitting text as people write it into words and punctuation. */
#ifndef SUPPORT_RAW_TEXT_H
#define SUPPORT_RAW_TEXT_H

#include "support/words.h"

/* Punctuation, symbols and Chinese characters become words of their own, and so do the endings
 * 's, 'd, 'm, 'll, 're and 've. Nothing else changes, and these stay whole: well-known, isn't,
 * O'Neill, snake_case, 3.5, 1,000, 9:30, and a repeated mark such as "...". False if memory ran
 * out. */
bool words_split_raw(words *into, const char *line);

/* The length in bytes of the first part of a word, which is 0 only at its end. Parts are finer
 * than raw words: hyphens, underscores and apostrophes divide them too, except in n't. */
int64_t part_length(const char *word);

#endif
