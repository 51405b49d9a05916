/* One batch of an experiment: the forward pass, the tap, and any gradient. */
#ifndef AUDIT_VARIANT_PASS_H
#define AUDIT_VARIANT_PASS_H

#include <stdbool.h>
#include <string.h>

#include "audit/variants.h"

/* Whether its tap is every layer's self-attention, and not one with a row for each piece. */
static inline bool shows_layers(const feint_experiment *experiment)
{
    return experiment->tap && strcmp(experiment->tap, FEINT_TAP_SELF_ATTENTION) == 0;
}

/* Calls the experiment's `replace` and `observe`. `*lacks_tap` is set if that is why it fails. */
feint_status variant_pass_run(model *m, variant_batch *packed, const feint_experiment *experiment,
                              bool *lacks_tap);

#endif
