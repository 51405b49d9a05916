/* Learning byte-pair encoding: the commonest pair of neighbouring pieces is merged, again and
 * again (Sennrich, Haddow and Birch, 2016). */
#ifndef TOKENIZER_MERGES_H
#define TOKENIZER_MERGES_H

#include <feint/subwords.h>

#include "support/text_set.h"

/* Adds at most `most` rules, in order, and stops at a pair with fewer than `least_uses`. The pieces
 * are each character, continued and not, and those merged ones that the words end up with. False if
 * memory ran out. */
bool learn_merges(const feint_word_counts *words, int64_t most, int64_t least_uses, text_set *rules,
                  text_set *pieces);

#endif
