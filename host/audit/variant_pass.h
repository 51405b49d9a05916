/* One batch of an experiment: the forward pass, the tap, and any gradient. */
#ifndef AUDIT_VARIANT_PASS_H
#define AUDIT_VARIANT_PASS_H

#include <stdbool.h>
#include <string.h>

#include "audit/variants.h"
#include "model/prefix_tree.h"

/* Whether its tap is every layer's self-attention, and not one with a row for each piece. */
static inline bool shows_layers(const feint_experiment *experiment)
{
    return experiment->tap && strcmp(experiment->tap, FEINT_TAP_SELF_ATTENTION) == 0;
}

/* What the model has made of a batch. It lasts until the model's tape begins again. */
typedef struct pass_result {
    feint_observation *seen; /* in order of place; without `probabilities` and `likeliest` */
    int64_t count;
    bool lacks_tap; /* that is why the pass has failed */
} pass_result;

/* Runs the variants at `count` rising places, and calls the experiment's `replace`. `kept` may be
 * NULL. */
feint_status variant_pass_run(model *m, kept_prefix *kept, const variant_set *from,
                              const int64_t *places, int64_t count,
                              const feint_experiment *experiment, pass_result *result);

#endif
