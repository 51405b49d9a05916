/* Checks that a run's stages fit its data and each other, without a device. */
#ifndef RUN_VALIDATE_H
#define RUN_VALIDATE_H

#include "data/dataset.h"
#include "train/selection.h"

/* What validation needs to know about a data set and the model declared on it. */
typedef struct model_summary {
    digest data, origin; /* the origin's is empty if the model starts fresh */
    uint32_t offers;     /* FEINT_NEEDS_... */
    int64_t examples[FEINT_SPLITS];
    int32_t head; /* FEINT_HEAD_... */
    int64_t parameters;
    char random_parameter[128]; /* the first that no file holds; empty if there is none */
} model_summary;

/* Declares the run's model on its loaded data, and fills in all of `found` but `data`. */
feint_status summarise_model(const config *run, stage_context *context, const dataset *data,
                             model_summary *found);

/* Makes an instance of every other stage. `*wants_baseline` is set if a penalty needs that run. */
feint_status validate_run(const config *run, const model_summary *summary,
                          const watch_list *watched, stage_context *context, bool *wants_baseline);

#endif
