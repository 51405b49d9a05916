/* Writes sweep.json, the list of a sweep's runs. */
#ifndef SCHEDULE_LISTING_H
#define SCHEDULE_LISTING_H

#include "schedule/plan.h"

/* Stores the plan's points. If `--only` chose them from the sweep `whole`, the points that earlier
 * commands listed stay, unless their settings have changed; else `whole` is NULL. */
feint_status list_sweep(const plan *work, const pipeline *whole);

#endif
