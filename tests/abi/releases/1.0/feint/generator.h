/* A model that writes a target sentence word by word. The host drives it, for training and for
 * every decoder alike: `encode` once, then `step` and `project` for each word. */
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
    feint_tensor *state;  /* [examples, S]: the first state */
    feint_tensor *keys;   /* [pieces, any], handed to each step; may be NULL */
    feint_tensor *values; /* likewise */
} feint_encoding;

/* One word for each of R rows. Between steps the host drops, repeats and reorders rows, so all that
 * a row remembers is in its state. */
typedef struct feint_step {
    uint32_t size;
    uint32_t reserved;
    const feint_encoding *encoding;
    const int64_t *offsets; /* [R + 1]: where each row's attention entries start */
    feint_tensor *segments; /* each row's entries, and its sentence among the keys and values */
    feint_tensor *previous; /* integers [R, 1]: the word before */
    feint_tensor *draws;    /* for dropout on [R, ...] */
    feint_tensor *state;    /* [R, S] */

    /* Filled by the model. */
    feint_tensor *next_state;    /* [R, S] */
    feint_tensor *features;      /* [R, F], for `project` */
    feint_tensor *log_attention; /* [E, heads]; each head's weights sum to 1 in a row */
} feint_step;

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
     * May be NULL: always. */
    double (*teacher_forcing)(void *self);
} feint_generator;

#endif
