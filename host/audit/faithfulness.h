/* How much of each explainer's scores falls on the marked words, and how far the scores agree with
 * what deleting words does. */
#ifndef AUDIT_FAITHFULNESS_H
#define AUDIT_FAITHFULNESS_H

#include "audit/explainers.h"

/* Adds "explained" and "explainers" to `findings`, from a sample of at most `most` of the `marked`
 * decisions that depends on nothing but their places and the key. */
feint_status test_explainers(const audit_target *target, const decision_list *marked, int64_t most,
                             uint64_t key, explainer_set *explainers, json_t *findings);

#endif
