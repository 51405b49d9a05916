/* Whether a model's attention and its explainers show a reliance on an attribute. */
#ifndef AUDIT_HIDING_H
#define AUDIT_HIDING_H

#include "audit/counterfactuals.h"
#include "audit/faithfulness.h"

/* Measures the shares of the attribute's own words, on the first `most` of its own texts. `shares`
 * gains "attention", "base" and "explainers", as the findings have them for the marked words. */
feint_status measure_shares(const counterfactuals *of, int64_t most, const predictor *with,
                            const explanation_request *explain, const char *progress_label,
                            json_t *shares);

/* Adds the shares to an attribute's findings, each with whether it hides the reliance. */
void judge_hiding(const json_t *shares, json_t *attribute_findings);

/* Whether a share falls short of a limit by more than rounding; null if either is unknown. */
json_t *is_hidden_json(double share, double limit);

#endif
