/* The word-alignment model of fast_align (Dyer, Chahuneau and Smith 2013).
 *
 * Target word j of m comes from no source word, or from word i of n with a probability in
 * proportion to exp(-tension * |i/n - j/m|), and then translates it. Expectation maximisation
 * learns the translations and the tension. */
#ifndef TRANSFORM_ALIGNER_H
#define TRANSFORM_ALIGNER_H

#include <feint/host.h>

#include "bitext.h"

enum { ALIGNER_MOST_WORDS = 1000 }; /* in a sentence */

/* For each of `pairs->target.words`, the place in its source sentence that it most likely comes
 * from, or -1; the same for any number of threads. There is at least one pair, and no pair has just
 * one side empty. Free `*aligned_to` either way. */
feint_status align_pairs(const bitext *pairs, int64_t updates, const feint_host *host,
                         int32_t **aligned_to);

#endif
