/* The host's side of a feint_pass: a forward pass as penalties see it, and its reruns. */
#ifndef TRAIN_PASS_H
#define TRAIN_PASS_H

#include "model/kind.h"
#include "train/changed_batch.h"

typedef struct tapped_tensor {
    const char *name;
    feint_tensor *tensor;
} tapped_tensor;

/* Its owner fills in the first group, and zeroes the rest. It must not move. */
typedef struct model_pass {
    feint_pass table; /* first, so that its slots find the rest */

    model *model;
    batch *input;
    teacher_forcing forcing;
    int64_t all_rows;
    bool taps_self_attention;

    forward result;
    tap_hook outer_hook; /* the tape's own, which sees each tap first */
    LIST(tapped_tensor) taps;
    uint64_t first_dropout_site;
    feint_attention attention;
    LIST(struct model_pass *) reruns;

    /* Of a rerun. */
    const feint_change *change; /* while it runs */
    changed_batch changed;
} model_pass;

/* Runs the model on its tape, which has begun. */
feint_status pass_run(model_pass *pass);

/* The attention of a pass that has run. */
const feint_attention *pass_attention(model_pass *pass);

/* The table of a pass that has run, with random keys that belong to the penalty of this name. */
const feint_pass *pass_table(model_pass *pass, const char *penalty_name);

/* The `index`th tensor that was tapped under a name, or NULL. */
feint_tensor *pass_tapped(const model_pass *pass, const char *name, int64_t index);

/* With its reruns. Their tensors stay on the tape. */
void pass_free(model_pass *freed);

#endif
