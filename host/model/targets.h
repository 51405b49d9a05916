/* A generator's reference sentences as pieces. It takes a step for each piece, and one for the end.
 * Without a [tokenizer], a piece is a word. */
#ifndef MODEL_TARGETS_H
#define MODEL_TARGETS_H

#include <feint/metric.h>

#include "model/corpus.h"

/* Fills a corpus's `target_ids` and `target_spans`. Refuses a sentence of too many pieces. */
feint_status targets_index(corpus *into);

/* In pieces, without the end. */
int64_t target_length(const corpus *from, const stored_example *example);

/* The id that a step should give; FEINT_EOS for the last. */
int64_t target_piece(const corpus *from, const stored_example *example, int64_t step);

/* The step at which a word starts. The end counts as a word, and the word after it may be asked
 * for, so a word's steps always run up to the next one's first. */
int64_t target_first_step(const corpus *from, const stored_example *example, int64_t word);

/* The word to which a step belongs. */
int64_t target_word_of_step(const corpus *from, const stored_example *example, int64_t step);

/* Turns an outcome with a decision for each step into one with a decision for each word, and one
 * for the end, as <feint/metric.h> describes it. */
feint_status outcome_by_words(const corpus *from, const stored_example *example, pool *memory,
                              feint_outcome *outcome);

#endif
