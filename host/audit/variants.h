/* Variants of cases, as examples of their own. A generator's targets end before the word in
 * question, so each variant's decision is its last. */
#ifndef AUDIT_VARIANTS_H
#define AUDIT_VARIANTS_H

#include "audit/cases.h"
#include "audit/result_cache.h"

/* Successive examples of a test split, from `first`. Both lists are by their place among these. */
typedef struct variant_set {
    const corpus *corpus;
    int64_t first, count;
    feint_variant *const *variants; /* NULL for plain texts, which no tap can be used on */
    const uint8_t *const *hidden;   /* a flag for each word that is read as unknown; may be NULL */
} variant_set;

/* It points into itself, so it must not move. */
typedef struct stored_variants {
    variant_set set;
    dataset *data;
    corpus corpus;
    pool memory;
} stored_variants;

/* The variants outlive the result. Free it even on failure. */
feint_status variants_store(const audit_target *target, feint_variant *const *variants,
                            int64_t count, stored_variants *stored);
void variants_free(stored_variants *stored);

/* `places` are in the split. */
feint_status variants_fill_batch(const variant_set *from, const int64_t *places, int64_t count,
                                 batch *into);

/* The key of a batch's only example. */
text_key variant_key(const batch *alone);

/* The variant at a place of the split; NULL for a plain text. */
static inline feint_variant *variant_at(const variant_set *among, int64_t place)
{
    return among->variants ? among->variants[place - among->first] : NULL;
}

#endif
