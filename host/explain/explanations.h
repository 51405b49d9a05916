/* Each example's explanation as JSON; docs/explain.md lists the members. */
#ifndef EXPLAIN_EXPLANATIONS_H
#define EXPLAIN_EXPLANATIONS_H

#include "audit/explainers.h"

typedef feint_status explanation_sink(void *context, const json_t *explanation);

/* Gives `sink` every example of the target's split, in order. It holds about a thousand pieces'
 * worth of them at a time. An outside model's calls are planned first.
 * The ranks of the model's tape take turns at those chunks, and `sink` is NULL on all but the
 * first. */
feint_status explain_split(const audit_target *target, explainer_set *explainers,
                           explanation_sink *sink, void *context);

#endif
