/* Works through a plan, several jobs at a time. Other processes may work on the same folder. */
#ifndef SCHEDULE_SCHEDULER_H
#define SCHEDULE_SCHEDULER_H

#include "schedule/resources.h"

/* Each failure is told and stored as it happens, and results.json is kept up to date. The status is
 * the gravest of the jobs'. The resources have been fitted. */
feint_status schedule(const plan *work, resources given);

#endif
