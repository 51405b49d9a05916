/* A model that writes a target sentence word by word. The host drives it, for training and for
 * every decoder alike: `encode` once, then `step` and `project` for each word.
 *
 * A recurrent generator carries a state from word to word. A parallel one, such as a Transformer,
 * has none: it looks back at its earlier words through `remember`. So the host can give it whole
 * targets in one step when it trains, and one word at a time, with a cache, when it decodes. */
#ifndef FEINT_GENERATOR_H
#define FEINT_GENERATOR_H

#include "model.h"

#define FEINT_GENERATOR "feint.generator/1"

/* The specials of both whole-word vocabularies. */
enum { FEINT_PAD = 0, FEINT_SOS = 1, FEINT_EOS = 2, FEINT_UNK = 3 };

/* Allocated by the host and filled by the model. */
typedef struct feint_encoding {
    uint32_t size;
    uint32_t reserved;
    feint_tensor *state;  /* [examples, S]: the first state; NULL for a parallel generator */
    feint_tensor *keys;   /* usually [pieces, any]; only handed to each step, and may be NULL */
    feint_tensor *values; /* likewise */
} feint_encoding;

/* One word for each of R rows. Between steps the host drops, repeats and reorders rows, so all that
 * a row remembers is in its state, or was given to `remember`. While it decodes, the host may also
 * encode a row's sentence again, in another batch. */
typedef struct feint_step feint_step;
struct feint_step {
    uint32_t size;
    uint32_t reserved;
    const feint_encoding *encoding;
    const int64_t *offsets; /* [R + 1]: where each row's attention entries start */
    feint_tensor *segments; /* each row's entries, and its sentence among the keys and values */
    feint_tensor *previous; /* integers [R, 1]: the word before */
    feint_tensor *draws;    /* for dropout on [R, ...] */
    feint_tensor *state;    /* [R, S]; NULL for a parallel generator, as is `next_state` */

    /* Filled by the model. */
    feint_tensor *next_state;    /* [R, S] */
    feint_tensor *features;      /* [R, F], for `project` */
    feint_tensor *log_attention; /* [E, heads]; each head's weights sum to 1 in a row */

    /* Since 1.1, from the host. [R]: how many words each row's target has before this one. */
    const int64_t *positions;

    /* Since 1.1, for a parallel generator; else NULL. `remember` takes x [R, C], such as a layer's
     * keys, and gives the same tensor for all words of the rows' targets so far, [any, C]. Each
     * row's segment of `history` reaches its own target there, up to and including itself, as
     * `dot_scores` and `attend` expect. Every step makes the same calls, in the same order. Errors
     * stick, as on the tape. */
    feint_tensor *history;
    feint_tensor *(*remember)(const feint_step *step, feint_tensor *x);
};

/* For `feint_generator.flags`. Since 1.1. Unknown bits are refused. */
enum {
    /* A step's rows may be several words of one target. Training always feeds it the reference. */
    FEINT_GENERATOR_PARALLEL = 1,
};

typedef struct feint_generator {
    uint32_t size;
    uint32_t reserved;

    /* Declares the parameters, and computes nothing. Called once, before the slots below. */
    feint_status (*build)(void *self, const feint_tape *t, const feint_task *task);

    feint_status (*encode)(void *self, const feint_tape *t, const feint_batch *batch,
                           feint_encoding *encoding);
    feint_status (*step)(void *self, const feint_tape *t, feint_step *step);

    /* Logits [R, outputs], row by row and without dropout. It is apart from `step` so that the
     * host can give it the features of many steps at once. */
    feint_tensor *(*project)(void *self, const feint_tape *t, feint_tensor *features);

    /* The chance that a training step is fed the reference's word rather than the model's own.
     * May be NULL: always. A parallel generator must leave it so. */
    double (*teacher_forcing)(void *self);

    uint64_t flags; /* since 1.1: FEINT_GENERATOR_... */
} feint_generator;

#endif
