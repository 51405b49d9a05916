/* What a model makes of each example of a batch, in host memory. */
#ifndef MODEL_OUTCOMES_H
#define MODEL_OUTCOMES_H

#include <feint/metric.h>

#include "model/batch.h"

/* What is predicted where an outside model gave none of its classes; the logits are then NaN. */
enum { NO_ANSWER = -1 };

/* Both last until the batch is filled or the model's tape begins again. */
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

/* Fills `probabilities`, and gives the first of the likeliest. `*log_total` gets the log-sum-exp,
 * which is finite only if the logits make a distribution. */
int64_t softmax(const float *logits, int64_t count, double *probabilities, double *log_total);

#endif
