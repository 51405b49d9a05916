/* Makes one rank's failure the failure of all. Each gather also carries the ranks' statuses, so
 * ranks that wait for a failed one learn its reason, and stay in step for the next run. */
#ifndef RANKS_AGREEMENT_H
#define RANKS_AGREEMENT_H

#include <feint/collective.h>

#include "plugins/crash.h"

/* It must not move. */
typedef struct agreement {
    feint_world world; /* first, so that `gather` can cast to this struct */
    const feint_world *inner;
    struct rank_status *statuses; /* one for each rank */
    feint_status status;          /* once it is a failure, every gather repeats it */
    char *reason;
    bool has_announced, is_cause; /* this rank's failure */
    exit_timer deadline;          /* the collective's */
} agreement;

/* Until `agreement_end`, all gathers must go through `begun->world`. Its other slots work as long
 * as `*begun` lasts. */
void agreement_begin(agreement *begun, const feint_world *inner);

/* Gives every rank the same status and reason. If this rank has failed and the others do not
 * answer within seconds, it reports its reason as a crash would, and ends the process. */
feint_status agreement_end(agreement *ending, feint_status mine);

#endif
