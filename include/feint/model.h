/* Kind "model": what classifier.h and generator.h have in common. A model has exactly one of those
 * interfaces, and may add tokenizer.h and pretrained.h.
 *
 * Without a tokenizer, the host gives it whole words from a vocabulary of the training split. A
 * classifier's words are lower-cased, and its one special is <unk>, 0. A generator's sentences keep
 * their case, and are wrapped in <sos> and <eos>. A run's [tokenizer] cuts a generator's words into
 * pieces (subwords.h); what generator.h and decoder.h call a word is then a piece. */
#ifndef FEINT_MODEL_H
#define FEINT_MODEL_H

#include "plugin.h"
#include "tape.h"

/* Taps. Explainers work on any model that has the ones that they need. */
#define FEINT_TAP_EMBEDDINGS "embeddings" /* [pieces, D]: the input pieces' own vectors */
#define FEINT_TAP_ATTENTION "attention"   /* [E, heads]: log-attention, before it is used */
#define FEINT_TAP_VALUES "values"         /* [pieces, D]: what that attention mixes */

/* Since 1.1, beside FEINT_TAP_SELF_ATTENTION of tape.h, and likewise only to be read. [pieces, 1]:
 * each piece's share in the state that the head reads, such as 1 for [CLS] and 0 for the rest. */
#define FEINT_TAP_POOLING "pooling"

/* The sizes that the data fixes. */
typedef struct feint_task {
    uint32_t size;
    uint32_t reserved;
    int64_t vocabulary;
    int64_t outputs; /* classes, or target words with the specials */

    /* Since 1.1: 1 if an id stands for the same piece in a generator's input and in its output, so
     * that one table may serve both; else 0. */
    int64_t joint_vocabulary;
} feint_task;

/* A batch's texts as a tree, in which those that start with the same pieces, marks and segment ids
 * share their rows. Each text adds rows for its pieces from the first that no earlier text has; its
 * last piece always gets a row of its own. Allocated by the host. Since ABI 1.1. */
typedef struct feint_prefix_tree feint_prefix_tree;
struct feint_prefix_tree {
    uint32_t size;
    uint32_t reserved;
    int64_t rows;           /* at least 1 */
    const int64_t *offsets; /* [examples + 1]: where the rows that each example adds start */

    feint_tensor *ids;        /* integers [rows, 1] */
    feint_tensor *segments;   /* those rows, for `tree_attention` */
    feint_tensor *piece_rows; /* integers [pieces, 1]: each piece's row in `with_kept_rows` */

    /* The earlier text may be one of an earlier batch, whose rows the host has kept. This puts them
     * before those of x, [rows, C]. Call it for all keys and values, in the same order in every
     * pass. */
    feint_tensor *(*with_kept_rows)(const feint_prefix_tree *tree, feint_tensor *x);
};

/* Input sentences, packed end to end. A rank's batch may have no examples, and an example no
 * pieces. */
typedef struct feint_batch {
    uint32_t size;
    uint32_t reserved;
    int64_t examples;
    int64_t pieces;
    const int64_t *offsets; /* [examples + 1]: where each example's pieces start */
    const uint8_t *marks;   /* [pieces]: 1 on the pieces of marked words */

    feint_tensor *ids;           /* integers [pieces, 1] */
    feint_tensor *segments;      /* one for each example */
    feint_tensor *piece_draws;   /* for dropout on [pieces, ...] */
    feint_tensor *example_draws; /* for dropout on [examples, ...] */

    /* Since 1.1. */
    const int64_t *segment_ids; /* [pieces]: each feint_piece's `segment`; else all 0 */

    /* Since 1.1. Only a classifier can get these, in a pass without gradients or dropout, where
     * the host looks at no tap but FEINT_TAP_ATTENTION. */
    int64_t block_rows; /* the most rows that should go through a wide layer at once; 0 for all */
    /* NULL unless it is a FEINT_CLASSIFIER_CAUSAL. The batch is then sized for the tree's rows, and
     * may have many times as many pieces. */
    const feint_prefix_tree *tree;
} feint_batch;

#endif
