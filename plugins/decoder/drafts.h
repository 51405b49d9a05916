/* Outputs that grow a word at a time, each by its own draws. */
#ifndef DECODER_DRAFTS_H
#define DECODER_DRAFTS_H

#include "search.h"

typedef struct draft {
    int64_t *words;
    int64_t count;
    int64_t row; /* the stepper's row that continues it; -1 once it has ended */
} draft;

/* Writes `samples` drafts for each sentence at the search's temperature, 0 being greedy. `*written`
 * is [sentences, samples], and is for free() even after a failure. */
feint_status drafts_write(const search *by, const feint_stepper *stepper, int64_t samples,
                          draft **written);

#endif
