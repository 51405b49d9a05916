/* What an audit asks of a model: texts in, probabilities out. A text takes the way of the run's own
 * data, through the source's parser and the transforms, so those are audited with the model. */
#ifndef AUDIT_PREDICTOR_H
#define AUDIT_PREDICTOR_H

#include "audit/runner.h"
#include "pipeline/config.h"

typedef struct predictor {
    model *model;
    const config *run; /* NULL: texts are split at white space */
    stage_context *context;
    runner *runner;       /* of that model */
    bool keeps_attention; /* a probe may want the same texts later, with their attention */
} predictor;

/* The texts as the model is given them: a test split with an example for each. */
feint_status predictor_read(const predictor *with, const char *const *texts, int64_t count,
                            dataset **read);

/* A classifier's probabilities, into [count, classes]; NaN where an outside model gave none of
 * the classes. STATUS_STOPPED after a signal. */
feint_status predictor_classify(const predictor *with, const char *const *texts, int64_t count,
                                double *probabilities);

/* The same for examples of a test split that has been through the transforms. */
feint_status predictor_classify_examples(const predictor *with, dataset *data,
                                         const int64_t *places, int64_t count,
                                         double *probabilities);

/* For each of `count` pairs of texts, whether the model's limit on length cuts off all that tells
 * the two apart. */
feint_status predictor_cuts_off_difference(const predictor *with, const char *const *pairs,
                                           int64_t count, bool *is_cut);

#endif
