/* How much of each explainer's scores falls on the marked words, and how far the scores agree with
 * what deleting words does. */
#ifndef AUDIT_FAITHFULNESS_H
#define AUDIT_FAITHFULNESS_H

#include "audit/explainers.h"

typedef struct explanation_request {
    explainer_set *explainers;
    int64_t most; /* decisions, as a sample that depends on nothing but their places and the key */
    uint64_t key;
    bool only_shares; /* no words are deleted, and the other figures are NaN */
} explanation_request;

/* Adds "explained" and "explainers" to `findings`. */
feint_status test_explainers(const audit_target *target, const decision_list *marked,
                             const explanation_request *request, json_t *findings);

#endif
