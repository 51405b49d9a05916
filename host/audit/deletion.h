/* The tests behind the verdict: what becomes of the output without the marked words, without as
 * many others, with the marked words swapped, and with no attention on them. */
#ifndef AUDIT_DELETION_H
#define AUDIT_DELETION_H

#include <jansson.h>

#include "audit/cases.h"
#include "audit/swap.h"

/* Adds the verdict and its figures to `findings`; docs/audit.md lists them. `marked` is in order.
 */
feint_status test_deletions(const subject *about, const question_list *marked, const swaps *pairs,
                            uint64_t key, json_t *findings);

#endif
