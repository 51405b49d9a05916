/* Works through a plan, several jobs at a time. Other processes may work on the same folder. */
#ifndef SCHEDULE_SCHEDULER_H
#define SCHEDULE_SCHEDULER_H

#include "schedule/plan.h"

/* From the command line; 0 where it says nothing. */
typedef struct resources {
    int64_t jobs;
    int64_t gpus;
} resources;

/* Each failure is told and stored as it happens, and results.json is kept up to date. The status is
 * the gravest of the jobs'. */
feint_status schedule(const plan *work, resources given);

#endif
