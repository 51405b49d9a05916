/* Counterfactual texts: the same text with its listed words set to one group. */
#ifndef ATTRIBUTE_SUBSTITUTE_H
#define ATTRIBUTE_SUBSTITUTE_H

#include "attribute/attribute.h"

/* Replaces the matches, which are in order, by the group's entries. It keeps the capitals, mends
 * "a" or "an" and a possessive apostrophe, and changes nothing else. */
const char *substitute(const attribute *table, const char *text, const match *matches,
                       int64_t count, int64_t group, pool *memory);

/* The attribute's `insert` with the text and the first group's first entry filled in. */
const char *insert_into(const attribute *table, const char *text, pool *memory);

#endif
