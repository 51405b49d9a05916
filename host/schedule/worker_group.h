/* The workers of one job, one for each rank. When one fails, the others are ended. */
#ifndef SCHEDULE_WORKER_GROUP_H
#define SCHEDULE_WORKER_GROUP_H

#include "schedule/worker.h"

typedef struct worker_group {
    LIST(worker) running;
    feint_status status;
    char *reason;
} worker_group;

/* Rank r takes the device `task->where.device + r`, modulo `task->where.devices`. On failure none
 * is left running. */
feint_status worker_group_start(const run_task *task, int32_t rank_count, int lock,
                                worker_group *started);

/* The same, with `worker_fork`. */
feint_status worker_group_fork(worker_body *body, const void *context, int32_t rank_count,
                               worker_group *started);

void worker_group_signal(const worker_group *group, int number);

/* Whether all have ended; it does not wait. */
bool worker_group_has_ended(worker_group *group);

/* Once all have ended: gives the job's status and reason, and frees the group. */
feint_status worker_group_finish(worker_group *ended);

#endif
