/* The decisions that an audit looks at. */
#ifndef AUDIT_CASES_H
#define AUDIT_CASES_H

#include <feint/explainer.h>

#include "model/batch.h"

/* A model, and the examples that it is audited on. */
typedef struct audit_target {
    model *model;
    const corpus *corpus;
    int32_t split;
    const char *progress_label; /* NULL: no progress is shown */
} audit_target;

typedef struct decision_ref {
    int64_t example; /* its place in the split */
    int64_t decision;
} decision_ref;

typedef LIST(decision_ref) decision_list;

/* The decisions for which the model reads a marked word, in order. Free the list's items. */
decision_list marked_decisions(const audit_target *target);

/* A random key that depends on nothing but `key` and the decision. */
uint64_t decision_key(decision_ref ref, uint64_t key);

const stored_example *example_of(const audit_target *target, decision_ref ref);

/* All but what the model makes of it. `alone` holds the decision's example, and no other. */
feint_case *case_make(const batch *alone, decision_ref ref, pool *memory);

/* Spells `count` of a data set's words from `first`. */
const char **spell_words(const dataset *data, int64_t first, int64_t count, pool *memory);

#endif
