/* The host's side of <feint/swaps.h>. */
#ifndef DATA_SWAPPER_H
#define DATA_SWAPPER_H

#include <feint/swaps.h>

#include "attribute/attribute_set.h"
#include "plugins/stage.h"

typedef struct swapper {
    feint_swaps table; /* first, so that its slots find the rest */
    attribute_set lists;
    bool only_marked; /* an occurrence counts only where it is marked */

    match_list found;
    pool of_count, of_new_words, of_rewritten; /* what each slot has returned */
    feint_example rewritten;
} swapper;

/* With the run's attributes, or else its `audit.swap`. Free it even on failure. */
feint_status swapper_open(const config *run, swapper **opened);

/* Accepts NULL. */
void swapper_free(swapper *freed);

/* Adds all that the run's counterfactuals depend on to a hash. */
feint_status hash_swaps(hasher *state, const config *run);

/* Opens a swapper for a transform that takes one; otherwise `*lent` is NULL. Free it after `apply`,
 * even on failure. */
feint_status lend_swaps(stage *transform, const config *run, swapper **lent);

#endif
