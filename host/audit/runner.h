/* The only way from an audit or an explainer to the model. It runs no text that it remembers, puts
 * the others into batches in their order, and shares those batches among the ranks. Neither the
 * batches nor what it remembers depend on the number of ranks, so the results do not either. */
#ifndef AUDIT_RUNNER_H
#define AUDIT_RUNNER_H

#include <feint/collective.h>

#include "audit/variants.h"
#include "model/prefix_tree.h"

/* Starts zeroed but for the first two. */
typedef struct runner {
    model *model;
    const feint_world *world; /* whose ranks all make the same calls */
    result_cache logits, attention;
    kept_prefix prefix;
    int64_t texts_run, texts_reused; /* by all ranks together */
} runner;

/* Calls the experiment's `observe` for each of the set in turn, on every rank. `*lacks_tap` is set
 * if that is why it fails. STATUS_STOPPED after a signal. */
feint_status runner_run(runner *with, const variant_set *set, const feint_experiment *experiment,
                        bool *lacks_tap);

/* The pieces of one batch, and of as many as it shares out at a time. */
int64_t runner_batch_pieces(const runner *of);
int64_t runner_window_pieces(const runner *of);

/* Frees what it remembers. It may be used again. */
void runner_forget(runner *cleared);

#endif
