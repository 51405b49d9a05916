/* Works through a plan, several jobs at a time. Other processes may work on the same folder. */
#ifndef SCHEDULE_SCHEDULER_H
#define SCHEDULE_SCHEDULER_H

#include "schedule/resources.h"

/* Each failure is printed and stored as it happens, and results.json is kept up to date. The status
 * is the most severe of the jobs'. Call `resources_fit` first. */
feint_status schedule(const plan *work, resources given);

#endif
