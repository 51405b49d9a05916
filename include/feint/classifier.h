/* A model that gives each example a class. */
#ifndef FEINT_CLASSIFIER_H
#define FEINT_CLASSIFIER_H

#include "model.h"

#define FEINT_CLASSIFIER "feint.classifier/1"

/* Allocated by the host and filled by the model. */
typedef struct feint_classification {
    uint32_t size;
    uint32_t reserved;
    feint_tensor *logits;        /* [examples, classes] */
    feint_tensor *log_attention; /* [pieces, heads]; each head's weights sum to 1 in an example */
} feint_classification;

/* What a classifier's logits stand for. Since ABI 1.1. */
enum {
    FEINT_HEAD_CLASSES = 0, /* one class holds, and their softmax says which */
    FEINT_HEAD_LABELS = 1,  /* any number of labels hold, and each has a sigmoid of its own */
    FEINT_HEAD_NUMBER = 2,  /* a regression: the one logit is the prediction */
};

/* Since ABI 1.1. Unknown bits are ignored. */
enum {
    FEINT_CLASSIFIER_CAUSAL = 1, /* no piece depends on a later one, and it uses a batch's `tree` */
};

typedef struct feint_classifier {
    uint32_t size;
    uint32_t reserved;

    /* Declares the parameters, and computes nothing. Called once, before `classify`. */
    feint_status (*build)(void *self, const feint_tape *t, const feint_task *task);

    /* The forward pass, for training and for everything else. Examples do not affect each other. */
    feint_status (*classify)(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result);

    /* Since ABI 1.1: a FEINT_HEAD_..., asked before `build`. May be NULL: classes. */
    int32_t (*head)(void *self);

    uint64_t flags; /* since ABI 1.1 */
} feint_classifier;

#endif
