/* Tells the output folder which runs its sweep has. */
#ifndef SCHEDULE_LISTING_H
#define SCHEDULE_LISTING_H

#include "schedule/plan.h"

/* Stores the plan's points. If `--only` chose them from the sweep `whole`, the points that earlier
 * commands listed stay, as long as their settings still hold; else `whole` is NULL. */
feint_status list_sweep(const plan *work, const pipeline *whole);

#endif
