/* A parallel generator's teacher-forced pass: one step for all the decisions of a batch. */
#ifndef MODEL_WHOLE_TARGETS_H
#define MODEL_WHOLE_TARGETS_H

#include "model/batch.h"

/* Completes `step`, whose `encoding`, `previous` and `draws` are set, and runs it. Its rows are the
 * batch's. The tape's hook sees the attention word by word, as it would a recurrent generator's. */
feint_status step_whole_targets(model *m, batch *input, feint_step *step);

#endif
