/* Makes one rank's failure the failure of all. Each gather also carries the ranks' statuses, so
 * those who wait for a rank that has given up learn why, and stay in step for the next run. */
#ifndef RANKS_AGREEMENT_H
#define RANKS_AGREEMENT_H

#include <feint/collective.h>

/* It must not move. */
typedef struct agreement {
    feint_world world; /* first, so that its slot finds the rest */
    const feint_world *channel;
    struct notice *notices; /* one for each rank */
    feint_status status;    /* once it is a failure, every gather repeats it */
    char *reason;
} agreement;

/* Until the end, the ranks talk through `begun->world` alone. */
void agreement_begin(agreement *begun, const feint_world *channel);

/* Gives every rank the same status and reason. If this rank has failed and the others do not come
 * to hear of it within seconds, it reports its reason as a crash would, and ends the process. */
feint_status agreement_end(agreement *ending, feint_status mine);

#endif
