/* Writes sweep.json, the list of a sweep's runs. */
#ifndef SCHEDULE_LISTING_H
#define SCHEDULE_LISTING_H

#include "schedule/plan.h"

/* The plan's points, as an array of the entries that sweep.json has. */
json_t *list_points(const plan *work);

/* Stores the plan's points. If `--only` chose them from the sweep `whole`, the points that other
 * commands have listed with the same settings and data join them; else `whole` is NULL. The rest
 * are set aside for later commands. Hold the folder's lock. */
feint_status list_sweep(const plan *work, const pipeline *whole);

#endif
