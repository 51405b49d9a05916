/* A run's explainer plugins. */
#ifndef AUDIT_EXPLAINERS_H
#define AUDIT_EXPLAINERS_H

#include "audit/probe.h"
#include "pipeline/config.h"

/* Explainers see no longer text: leaving out each word in turn takes the square of its length. */
enum { LONGEST_EXPLAINED = 512 };

typedef struct explainer {
    stage *stage;
    const char *label;
    explainer_stats stats;
    char *unavailable; /* why it cannot work on this model; else NULL */
} explainer;

/* Starts zeroed. */
typedef struct explainer_set {
    LIST(explainer) list;
    config *defaults; /* has their sections if the run names none; else NULL */
    bool allows_gaps; /* a score may be NaN where an outside model gave none of its classes */
} explainer_set;

/* The run's [explainer.LABEL] sections, or with none those that ship with the program and are not
 * FEINT_EXPLAINER_ON_REQUEST. `offers` are FEINT_NEEDS_... bits. Close the set even on failure. */
feint_status explainers_open(const config *run, uint32_t offers, stage_context *context,
                             explainer_set *opened);
void explainers_close(explainer_set *open);

bool is_explainable(const audit_target *target, decision_ref ref);
bool has_finite_scores(const feint_case *of);

/* Fills every case's `word_scores`, unless it is `unavailable` afterwards. A model that does not
 * suit it, as by lacking a tap, is an error only for an explainer that the run names. */
feint_status explain_cases(explainer_set *among, explainer *with, probe *loaded);

#endif
