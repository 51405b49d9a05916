/* What an audit asks of a model: texts in, probabilities out. A text takes the way of the run's own
 * data, through the source's parser and the transforms, so those are audited with the model. */
#ifndef AUDIT_PREDICTOR_H
#define AUDIT_PREDICTOR_H

#include "model/model.h"
#include "pipeline/config.h"

typedef struct predictor {
    model *model;
    const config *run; /* NULL: texts are split at white space */
    stage_context *context;
} predictor;

/* The texts as the model is given them: a test split with an example for each. */
feint_status predictor_read(const predictor *with, const char *const *texts, int64_t count,
                            dataset **read);

/* A classifier's probabilities, into [count, classes]. STATUS_STOPPED after a signal. */
feint_status predictor_classify(const predictor *with, const char *const *texts, int64_t count,
                                double *probabilities);

#endif
