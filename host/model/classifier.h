/* The host's side of <feint/classifier.h>: one decision for each example. */
#ifndef MODEL_CLASSIFIER_H
#define MODEL_CLASSIFIER_H

#include "model/kind.h"

/* Uploads the batch and runs the model, on a tape that has begun. */
feint_status classify(model *m, batch *input, feint_classification *result);

#endif
