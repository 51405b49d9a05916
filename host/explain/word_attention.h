/* The attention behind a decision, by layer, head and word. */
#ifndef EXPLAIN_WORD_ATTENTION_H
#define EXPLAIN_WORD_ATTENTION_H

#include "audit/probe.h"

/* In pieces: every layer's attention takes the square of that in memory. */
enum { LONGEST_BY_LAYER = 512 };

/* It takes over `layers`, an array [layer][head][word]; that is NULL if the case is too long. */
typedef feint_status attention_visitor(void *context, const feint_case *of, json_t *layers);

/* Visits each case, unless the model shows no attention. A transformer's layers are those of the
 * pieces that its head reads. Any other model has one layer. */
feint_status word_attention_each(probe *loaded, attention_visitor *visit, void *context);

/* A case's values by word, with 0 for the words that the model's limit cuts off. */
json_t *word_values_json(const audit_target *target, const feint_case *of, const double *values);

#endif
