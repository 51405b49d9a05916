/* Counterfactuals as the audit makes them, for a transform or a penalty. Since ABI 1.1.
 *
 * They come from the pipeline's attributes or, if it has none, from `audit.swap` on the marked
 * words. An example has one for each attribute and group that changes it: the example with all of
 * that attribute's words set to that group. */
#ifndef FEINT_SWAPS_H
#define FEINT_SWAPS_H

#include "dataset.h"

/* Owned by the host. What a slot returns is valid until the next call of that slot.
 *
 * "New words" have an entry for each of an example's words: what takes its place. That is a word,
 * several with spaces between them, or NULL to delete it. They inherit its mark. */
typedef struct feint_swaps feint_swaps;
struct feint_swaps {
    uint32_t size;
    uint32_t reserved;

    int64_t (*count)(const feint_swaps *swaps, const feint_example *example);

    /* The new words of one counterfactual, or NULL if there is no such one. */
    const char *const *(*new_words)(const feint_swaps *swaps, const feint_example *example,
                                    int64_t index);

    /* The example with new words, and with its own text, marks and links changed to match. It
     * borrows from both arguments. */
    const feint_example *(*rewritten)(const feint_swaps *swaps, const feint_example *example,
                                      const char *const *new_words);
};

#endif
