/* Every layer's self-attention in the form of the deciding attention, for `all_layers` of
 * <feint/penalty.h>. */
#ifndef TRAIN_ALL_LAYERS_H
#define TRAIN_ALL_LAYERS_H

#include "train/pass.h"

/* [pieces, heads]: the pass's own log-attention, and beside it the heads of each tapped layer. The
 * pass has tapped self-attention. */
feint_status attention_of_all_layers(const model_pass *pass, feint_tensor **log_weights);

#endif
