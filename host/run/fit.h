/* Checks that a run's stages fit its data and each other, without a device. */
#ifndef RUN_FIT_H
#define RUN_FIT_H

#include "data/dataset.h"
#include "train/selection.h"

/* What checks need to know of data and of a model that is declared on it. */
typedef struct survey {
    digest data, origin; /* the origin's is empty if the model starts fresh */
    uint32_t offers;     /* FEINT_NEEDS_... */
    int64_t examples[FEINT_SPLITS];
    int64_t parameters;
} survey;

/* Declares the run's model on its loaded data, and fills in all of `found` but `data`. */
feint_status survey_model(const config *run, stage_context *context, const dataset *data,
                          survey *found);

/* Makes an instance of every other stage. `*wants_baseline` is set if a penalty needs that run. */
feint_status check_fit(const config *run, const survey *known, const watch_list *watched,
                       bool *wants_baseline);

#endif
