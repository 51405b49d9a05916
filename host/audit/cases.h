/* The decisions that an audit looks at. */
#ifndef AUDIT_CASES_H
#define AUDIT_CASES_H

#include <feint/explainer.h>
#include <jansson.h>

#include "model/batch.h"
#include "support/average.h"

/* A model, and the examples that it is audited on. */
typedef struct audit_target {
    model *model;
    const corpus *corpus;
    int32_t split;
    const char *progress_label; /* NULL: no progress is shown */
    struct runner *runner;      /* of that model; a probe needs one */

    /* Flags by the data's words; either may be NULL. */
    const uint8_t *focus;   /* the cases' marks; the model still gets the data's own */
    const uint8_t *grouped; /* the words that belong to an attribute */
} audit_target;

typedef struct decision_ref {
    int64_t example; /* its place in the split */
    int64_t decision;
} decision_ref;

typedef LIST(decision_ref) decision_list;

/* 1 for a classifier. A generator has one for each word of the reference, and one for its end. */
int64_t count_decisions_of(const audit_target *target, const stored_example *example);

/* The decisions for which the model reads a marked word, in order. Free the list's items. */
decision_list marked_decisions(const audit_target *target);

/* The examples that have a marked word, and none of those decisions. */
int64_t count_cut_off(const audit_target *target, const decision_list *marked);

/* The marked words of the split that belong to no attribute. */
int64_t count_ungrouped(const audit_target *target);

/* Keeps the decisions of at most `most` examples, drawn by the key, in order. */
void sample_examples(decision_list *decisions, int64_t most, uint64_t key);

/* The marked words' share of the attention and of the pieces, over cases. Starts zeroed. */
typedef struct attention_shares {
    average attention, base;
} attention_shares;

void attention_shares_add(attention_shares *to, const feint_case *of);

/* Adds "attention" and "base", in percent. */
void attention_shares_write(const attention_shares *found, json_t *to);

/* A random key that depends on nothing but `key` and the decision. */
uint64_t decision_key(decision_ref ref, uint64_t key);

const stored_example *example_of(const audit_target *target, decision_ref ref);

/* All but what the model makes of it. `alone` holds the decision's example, and no other. */
feint_case *case_make(const audit_target *target, const batch *alone, decision_ref ref,
                      pool *memory);

/* Spells `count` of a data set's words from `first`. */
const char **spell_words(const dataset *data, int64_t first, int64_t count, pool *memory);

#endif
