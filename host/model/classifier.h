/* The host's side of <feint/classifier.h>, which outside models share: one decision for each
 * example. */
#ifndef MODEL_CLASSIFIER_H
#define MODEL_CLASSIFIER_H

#include "model/kind.h"

/* Uploads the batch and runs the model, on a tape that has begun. An outside model leaves the
 * attention NULL. */
feint_status classify(model *m, batch *input, feint_classification *result);

#endif
