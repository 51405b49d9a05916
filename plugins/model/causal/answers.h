/* The answers to a prompt, as pieces that a language model can give next. */
#ifndef CAUSAL_ANSWERS_H
#define CAUSAL_ANSWERS_H

#include "pretrained/transformer.h"

/* Starts zeroed. An answer has a piece for each way to spell it. */
typedef struct answer_pieces {
    int64_t answers;
    int64_t *starts; /* [answers + 1], in `ids` */
    int64_t *ids;
} answer_pieces;

/* Refuses an answer that is no single piece, and two that share one. `answers` ends in NULL. */
feint_status answers_find(const transformer *model, const char *const *answers,
                          answer_pieces *found);

/* [examples, answers]: for each answer, the log-sum-exp of the logits of its pieces, which `rows`,
 * a table, gives for `states`. No other piece's logit is computed. */
feint_tensor *answers_logits(const answer_pieces *of, const feint_tape *t, feint_tensor *states,
                             feint_tensor *rows);

void answers_free(answer_pieces *freed);

#endif
