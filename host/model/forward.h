/* A model's forward pass over a batch, the same for training and for evaluation. */
#ifndef MODEL_FORWARD_H
#define MODEL_FORWARD_H

#include "model/batch.h"

/* What a generator is fed; a classifier ignores it. */
typedef struct feeding {
    double forcing;   /* the chance of the reference's word, by one coin for each time */
    uint64_t key;     /* of the coins */
    bool unprojected; /* the caller projects the features; only fed-back times have logits */
} feeding;

/* Tensors on the model's tape, by the batch's rows. */
typedef struct forward {
    feint_tensor **logits;       /* [times] of [going, outputs] */
    feint_tensor **likeliest;    /* [times] of [going, 1]; set where the next time was fed it */
    feint_tensor **features;     /* a generator's, if `unprojected`: [times] of [going, any] */
    feint_tensor *log_attention; /* [entries, heads] */
    feint_tensor *segments;      /* one for each row */
} forward;

/* Uploads the batch and runs the model, on a tape that has begun. */
feint_status forward_pass(model *m, batch *input, feeding feed, forward *result);

/* Each row's cross-entropy, [rows, 1]. Every row has something expected. */
feint_tensor *forward_losses(model *m, const batch *input, const forward *pass);

/* A generator's slots, with their results checked. The batch is uploaded. */
feint_status forward_encode(model *m, const batch *input, feint_encoding *encoding);
feint_status forward_step(model *m, feint_step *step);
feint_status forward_project(model *m, feint_tensor *features, feint_tensor **logits);

#endif
