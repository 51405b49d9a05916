/* Greedy or sampled outputs, each with a random stream of its own. */
#ifndef DECODER_HYPOTHESES_H
#define DECODER_HYPOTHESES_H

#include "search.h"

typedef struct hypothesis {
    int64_t *words;
    int64_t count;
    int64_t row; /* the stepper's row that continues it; -1 once it has ended */
} hypothesis;

/* Samples `samples` hypotheses for each sentence at the search's temperature, 0 being greedy.
 * `*written` is [sentences, samples], and is for free() even after a failure. */
feint_status sample_hypotheses(const search *by, const feint_stepper *stepper, int64_t samples,
                               hypothesis **sampled);

#endif
