/* Pairs of words that take each other's place, as `audit.swap` lists them: "he/she". */
#ifndef ATTRIBUTE_PAIRS_H
#define ATTRIBUTE_PAIRS_H

#include "attribute/attribute.h"

enum { AS_WRITTEN, SWAPPED };

/* A one-way table whose groups are AS_WRITTEN and SWAPPED. The list ends in NULL, or is NULL. Free
 * the table even on failure. */
feint_status pairs_read(const char *const *pairs, attribute *into);

/* The attribute that such a table makes: with the groups of the built-in gender list if that has
 * every pair, else a copy. Free it even on failure. */
feint_status pairs_as_attribute(const attribute *pairs, attribute *into);

/* Gives each flagged word its partner, and says whether any has one. NULL words are passed over. */
bool pairs_swap_words(const attribute *pairs, const char **words, const uint8_t *flags,
                      int64_t count, pool *memory);

#endif
