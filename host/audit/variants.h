/* Variants of cases, packed as a batch of examples of their own. A generator's targets end before
 * the word in question, so each variant's decision is its last. */
#ifndef AUDIT_VARIANTS_H
#define AUDIT_VARIANTS_H

#include "audit/cases.h"

/* It points into itself, so it must not move. */
typedef struct variant_batch {
    feint_variant *const *variants;
    dataset *data;
    corpus corpus;
    batch input;
} variant_batch;

/* The variants outlive the batch. Free it even on failure. */
feint_status variants_pack(const audit_target *target, feint_variant *const *variants,
                           int64_t count, variant_batch *packed);
void variants_free(variant_batch *packed);

/* The batch's order is not that in which they were given. */
static inline feint_variant *variant_at(const variant_batch *packed, int64_t index)
{
    return packed->variants[packed->input.examples.items[index]];
}

#endif
