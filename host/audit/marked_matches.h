/* Which occurrences of listed words are marked. Transforms add marks, replace them, and delete
 * words; an occurrence counts as it stands after the last step that still has it. */
#ifndef AUDIT_MARKED_MATCHES_H
#define AUDIT_MARKED_MATCHES_H

#include "audit/counterfactuals.h"

/* Drops the other matches from each text, which may leave it none. */
feint_status keep_marked_matches(const attribute *list, dataset *source, const predictor *with,
                                 base_texts *texts);

#endif
