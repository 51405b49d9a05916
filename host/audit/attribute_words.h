/* An attribute's words among those that the model reads, after the transforms. */
#ifndef AUDIT_ATTRIBUTE_WORDS_H
#define AUDIT_ATTRIBUTE_WORDS_H

#include "audit/counterfactuals.h"

/* A flag for each of `read->words`, for free(); set in the test split alone. Besides the listed
 * words it takes those that a transform has put in their place, as "they" for "she".
 * `source` has the same examples before the transforms, if it has as many. */
uint8_t *attribute_words(const counterfactuals *of, dataset *source, dataset *read);

#endif
