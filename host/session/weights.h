/* Checks that a model's weights are fit to give figures. */
#ifndef SESSION_WEIGHTS_H
#define SESSION_WEIGHTS_H

#include "model/model.h"
#include "pipeline/config.h"

/* Refuses a folder, a run's or one in the hub's cache, whose files have lost their hashes. */
feint_status verify_weights(const char *folder);

/* The first parameter of a declared model that no file holds, or NULL. */
const char *first_random_parameter(const model *m);

/* With train.epochs = 0, refuses a model that is loaded but for a part, such as its head. Of one
 * that is wholly random, it warns. `random_parameter` may be NULL. */
feint_status check_untrained(const config *run, const char *random_parameter,
                             stage_context *context);

/* For a model on its device, whose weights came from `folder`. */
feint_status check_finite_weights(model *m, const char *folder);

#endif
