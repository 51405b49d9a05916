/* Kind "penalty": a term of the training loss that depends on the attention. */
#ifndef FEINT_PENALTY_H
#define FEINT_PENALTY_H

#include "plugin.h"
#include "tape.h"

#define FEINT_PENALTY "feint.penalty/1"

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
} feint_penalty;

#endif
