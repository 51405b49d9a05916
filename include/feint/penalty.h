/* Kind "penalty": a term of the training loss. A penalty has one of two interfaces: the first sees
 * the attention, and the second sees a whole pass of the model and can run it again. */
#ifndef FEINT_PENALTY_H
#define FEINT_PENALTY_H

#include "model.h"
#include "swaps.h"

#define FEINT_PENALTY "feint.penalty/1"
#define FEINT_PASS_PENALTY "feint.penalty/2" /* since ABI 1.1 */

/* This rank's attention in one batch. A row is an example, or one target word of an example; it is
 * a segment with an entry for each input piece, and may have none. E counts the entries. */
typedef struct feint_attention {
    uint32_t size;
    uint32_t reserved;
    int64_t rows;     /* may be 0 */
    int64_t all_rows; /* in the whole training step, over all ranks; at least 1 */
    int64_t heads;
    feint_tensor *log_weights; /* [E, heads] */
    feint_tensor *segments;
    feint_tensor *permissible; /* [E, 1]: 1 or 0 */
    feint_tensor *reference;   /* [E, heads]: the log-weights of `reference_run`, or NULL */
} feint_attention;

typedef struct feint_penalty {
    uint32_t size;
    uint32_t reserved;

    /* This rank's share of the penalty, [1, 1]: the shares add up to the whole. The host
     * multiplies it by `lambda`, and does not call it when that is 0. */
    feint_tensor *(*share)(void *self, const feint_tape *t, const feint_attention *attention);

    /* The folder of a finished run whose attention `share` needs; or "" for this same run without
     * its penalties, which the host trains first. The text is the instance's. May be NULL. */
    const char *(*reference_run)(void *self);

    /* Since 1.1. If it gives 1, the heads of each layer of self-attention follow the usual ones.
     * Such a head's row is its mean over the example's unmarked pieces, as queries. May be NULL. */
    int32_t (*all_layers)(void *self);
} feint_penalty;

/* ---- The second interface ---- */

/* How a pass differs from the one that it repeats. Allocated by the plugin. */
typedef struct feint_change {
    uint32_t size;
    uint32_t reserved;
    void *context;

    /* Is asked for the new words (swaps.h) of each example of the batch, which the host copies at
     * once. NULL keeps the example. The slot may be NULL too. */
    const char *const *(*new_words)(void *context, int64_t index, const feint_example *example);

    /* Each tensor x that is tapped under this name gives way to what `replace` returns, which has
     * its shape. The pass fails if the model has no such tap. Both may be NULL. */
    const char *tap;
    feint_tensor *(*replace)(void *context, const feint_tape *t, const feint_batch *batch,
                             feint_tensor *x);
} feint_change;

/* The model's forward pass over one batch of this rank, which may be a part of a training step.
 * Gradients flow through all its tensors. It is valid until `share` returns. */
typedef struct feint_pass feint_pass;
struct feint_pass {
    uint32_t size;
    uint32_t reserved;

    /* A row is an example or, for a generator, one target word of an example. A generator's rows go
     * by position in the target, and then by example. */
    int64_t rows;     /* may be 0 */
    int64_t all_rows; /* in the whole training step, over all ranks; at least 1 */
    const feint_batch *batch;

    /* [examples]: keys for random.h. Each depends on the seed, the step and the example, and not
     * on how ranks and batches share the step. */
    const uint64_t *example_keys;

    feint_tensor *logits;  /* [rows, outputs] */
    feint_tensor *targets; /* integers [rows, 1]: classes or words; NULL for other heads */
    feint_tensor *losses;  /* [rows, 1]: the model's own, such as cross-entropies */
    const feint_attention *attention;

    /* Valid until the next call. NULL if the batch has no such example. */
    const feint_example *(*example)(const feint_pass *pass, int64_t index);

    /* The `index`th tensor that was tapped under this name, or NULL. */
    feint_tensor *(*tapped)(const feint_pass *pass, const char *name, int64_t index);

    /* Runs the model again, on the same rows, with this pass's words and one change. A piece
     * that stays keeps its dropout, so an empty change gives the same logits. Never NULL: errors
     * stick, as on the tape, and the tensors are then NULL. */
    const feint_pass *(*rerun)(const feint_pass *pass, const feint_change *change);
};

/* For `feint_pass_penalty.traits`. Unknown bits are ignored. */
enum {
    FEINT_PENALTY_SWAPS = 1,          /* it uses swaps, whose lists then enter the run's id */
    FEINT_PENALTY_SELF_ATTENTION = 2, /* it reads FEINT_TAP_SELF_ATTENTION */
};

typedef struct feint_pass_penalty {
    uint32_t size;
    uint32_t traits;

    /* As in the first interface. Every rank is called, even with no rows. */
    feint_tensor *(*share)(void *self, const feint_tape *t, const feint_pass *pass);

    /* Called once before training, with data that may only be read. `swaps` lasts as long as the
     * instance, and is NULL without that trait. May be NULL. */
    feint_status (*start)(void *self, const feint_dataset *data, const feint_swaps *swaps);
} feint_pass_penalty;

#endif
