/* The Mersenne Twister, MT19937, as numpy.random.seed and numpy.random.choice use it. It serves
 * only to draw the very samples that compare-mt draws; all else uses <feint/random.h>. */
#ifndef EVALUATE_TWISTER_H
#define EVALUATE_TWISTER_H

#include <stdint.h>

enum { TWISTER_WORDS = 624 };

typedef struct twister {
    uint32_t words[TWISTER_WORDS];
    int next;
} twister;

void twister_seed(twister *state, uint32_t seed);

/* Uniform in 0 .. bound - 1, for a bound of at least 2. */
uint32_t twister_below(twister *state, uint32_t bound);

#endif
