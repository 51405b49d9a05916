/* Kind "decoder": searches a generator's outputs for a batch of sentences. */
#ifndef FEINT_DECODER_H
#define FEINT_DECODER_H

#include "plugin.h"

#define FEINT_DECODER "feint.decoder/1"

/* A generator that has read the batch. It holds rows, each an unfinished output; at first there is
 * one for each sentence, unless it has `admit`. Valid for the call that it is passed to. When a
 * slot fails, the reason is already said. */
typedef struct feint_stepper feint_stepper;
struct feint_stepper {
    uint32_t size;
    uint32_t reserved;
    int64_t sentences; /* at least 1 */
    int64_t vocabulary;
    int64_t start;        /* the word to feed first */
    int64_t end;          /* the word that ends an output */
    const uint64_t *keys; /* [sentences]: for random.h; a sentence's key ignores its batch */

    /* Replaces the rows by `rows` new ones: row i continues old row parents[i] with words[i]. */
    feint_status (*advance)(const feint_stepper *stepper, const int64_t *parents,
                            const int64_t *words, int64_t rows);

    /* After `advance`: each row's k likeliest next words, likeliest first, into [rows, k];
     * k is at most `vocabulary`. `log_probabilities` may be NULL. */
    feint_status (*likeliest)(const feint_stepper *stepper, int64_t k, int64_t *words,
                              float *log_probabilities);

    /* After `advance`: all logits, [rows, vocabulary], which last until the next `advance`. */
    feint_status (*logits)(const feint_stepper *stepper, const float **logits);

    /* How well `hypothesis` matches `reference` by the decoder's `metric`; higher is better. */
    feint_status (*similarity)(const feint_stepper *stepper, const int64_t *hypothesis,
                               int64_t hypothesis_count, const int64_t *reference,
                               int64_t reference_count, double *similarity);

    /* Copies a sentence's output, without `start` and `end`. Called once for each sentence. */
    feint_status (*emit)(const feint_stepper *stepper, int64_t sentence, const int64_t *words,
                         int64_t count);

    /* Since 1.1. If it is not NULL, the stepper starts without rows, and the sentences wait their
     * turn. Call it before each `advance`, with the number of sentences that have rows to continue.
     * It returns how many more start now, in order, and appends a row for each to the present ones;
     * that `advance` must continue them. With none unfinished, it gives 0 only if none waits. */
    int64_t (*admit)(const feint_stepper *stepper, int64_t unfinished);
};

/* For `feint_decoder.flags`. Since 1.1. Unknown bits are ignored. */
enum {
    /* It uses the stepper's `admit` if there is one, so long outputs need not finish alone. */
    FEINT_DECODER_REFILLS = 1,
};

typedef struct feint_decoder {
    uint32_t size;
    uint32_t reserved;

    /* Emits an output for every sentence, even if the model never gives `end`. An output does not
     * depend on the other sentences. Called once for each batch. */
    feint_status (*decode)(void *self, const feint_stepper *stepper);

    /* The most rows that it holds for a sentence, by which the host sizes batches. May be NULL: 1.
     */
    int64_t (*width)(void *self);

    /* The text metric behind `similarity`: a label in the pipeline, else a plugin's name. The text
     * is the instance's. May be NULL. */
    const char *(*metric)(void *self);

    uint64_t flags; /* since 1.1: FEINT_DECODER_... */
} feint_decoder;

#endif
