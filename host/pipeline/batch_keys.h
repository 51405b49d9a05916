/* `train.batch_size` and `train.batch_tokens`, of which a run has one. */
#ifndef PIPELINE_BATCH_KEYS_H
#define PIPELINE_BATCH_KEYS_H

#include "pipeline/config.h"
#include "pipeline/outline.h"

/* If [train] has both, the one that was stated later stays, and a model's default comes before any
 * statement. The other goes back to its default. Both in one place are refused. */
feint_status settle_batch_keys(const statements *active, const heading *about, section *train,
                               pool *memory);

#endif
