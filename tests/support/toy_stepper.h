/* A stepper over a toy generator, whose logits are any function of the sentence and the prefix. */
#ifndef SUPPORT_TOY_STEPPER_H
#define SUPPORT_TOY_STEPPER_H

#include "support/harness.h"

enum { TOY_START = 1, TOY_END = 2, TOY_MOST_WORDS = 8 };

typedef struct toy_text {
    int64_t sentence;
    int64_t count;
    int64_t words[TOY_MOST_WORDS];
} toy_text;

typedef struct toy_model {
    int64_t vocabulary;
    float (*logit)(const toy_text *prefix, int64_t word);
} toy_model;

typedef struct toy_result {
    feint_status status;
    int64_t rows;      /* that the model computed, over all steps */
    toy_text *outputs; /* for free() */
} toy_result;

/* Decodes a batch of `count` sentences, numbered from `first`. The similarity of a hypothesis to a
 * reference is the share of the reference's words that it has. */
toy_result toy_decode(stage *decoder, const toy_model *model, int64_t first, int64_t count);

double toy_log_probability(const toy_model *model, const toy_text *prefix, int64_t word);

#endif
