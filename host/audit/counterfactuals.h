/* The texts that one attribute is judged on: the host's side of a feint_attribute. */
#ifndef AUDIT_COUNTERFACTUALS_H
#define AUDIT_COUNTERFACTUALS_H

#include <feint/audit_test.h>

#include "attribute/attribute.h"
#include "audit/predictor.h"
#include "audit/source_texts.h"

/* A text that holds the attribute's words. */
typedef struct base_text {
    int64_t place; /* in the source's test split */
    const char *written;
    const char *text; /* the same pointer, unless a word was inserted */
    match *matches;
    int64_t match_count;
} base_text;

typedef LIST(base_text) base_texts;

/* Starts zeroed but for `list` and `only_marked`, and must not move. */
typedef struct counterfactuals {
    feint_attribute table; /* first, so that its slot finds the rest */
    const attribute *list;
    bool only_marked; /* an occurrence counts only where it is marked */

    const dataset *source;
    base_texts texts;
    int64_t inserted;      /* of those */
    int64_t repeated, cut; /* the texts that were left out for these reasons */
    const char *problem;   /* why there are no texts; else NULL */
    pool memory, variants;
} counterfactuals;

/* Takes up to `most` distinct texts, in the source's random order. `data` is the session's. */
feint_status counterfactuals_choose(counterfactuals *into, const source_texts *source,
                                    const predictor *with, dataset *data, int64_t most);

/* The attribute's entry in the findings, as far as it is known before any test. */
json_t *counterfactuals_json(const counterfactuals *chosen);

void counterfactuals_free(counterfactuals *freed);

#endif
