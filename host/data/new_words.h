/* An example with some of its words replaced or deleted. <feint/swaps.h> defines "new words". */
#ifndef DATA_NEW_WORDS_H
#define DATA_NEW_WORDS_H

#include <feint/dataset.h>

#include "base/memory.h"

typedef struct rewritten_example {
    feint_example example;
    const int32_t *origins; /* [its words]: the old word that each one stands for */
} rewritten_example;

/* The own text keeps every other byte; it is dropped if the old words did not spell it. The result
 * borrows from `old` and from `memory`. */
rewritten_example example_with_words(const feint_example *old, const char *const *new_words,
                                     pool *memory);

#endif
