/* What a model makes of each example of a batch, in host memory. */
#ifndef EVALUATE_OUTCOMES_H
#define EVALUATE_OUTCOMES_H

#include <feint/metric.h>

#include "model/forward.h"

/* Both last until the model's tape begins again. */
typedef struct outcomes {
    feint_outcome *of;   /* in the batch's order, without the fields for text */
    const float *logits; /* a classifier's: [examples, classes] */
} outcomes;

/* Begins the tape and runs the model, without dropout. A generator runs free unless `forced`. An
 * unlabelled example expects -1, at a loss of NaN. */
feint_status outcomes_compute(model *m, batch *input, bool forced, outcomes *result);

/* The end of the longest run of examples from `first` that makes a good batch for evaluation. It
 * depends on the examples and the device alone. */
int64_t evaluation_batch_end(const corpus *from, int32_t split, int64_t first);

#endif
