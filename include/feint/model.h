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
} feint_batch;

#endif
