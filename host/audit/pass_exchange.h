/* Gives every rank the result of each rank's pass. */
#ifndef AUDIT_PASS_EXCHANGE_H
#define AUDIT_PASS_EXCHANGE_H

#include <feint/collective.h>

#include "audit/variant_pass.h"

/* One rank's pass. The result is empty if there was no batch for it, and shows no layers. */
typedef struct rank_pass {
    feint_status status; /* if it is a failure, error_message() has the reason */
    pass_result result;
    uint64_t plan; /* a hash of what the ranks are sharing out, on which all must agree */
} rank_pass;

/* Fills `all`, [ranks], with results that live in `memory`. If any pass has failed, all ranks get
 * the first one's status and reason, and its `lacks_tap`. */
feint_status pass_exchange(const feint_world *world, const rank_pass *mine, pool *memory,
                           pass_result *all, bool *lacks_tap);

#endif
