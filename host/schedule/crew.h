/* The workers of one job, one for each rank. When one fails, the others are ended. */
#ifndef SCHEDULE_CREW_H
#define SCHEDULE_CREW_H

#include "schedule/worker.h"

typedef struct crew {
    LIST(worker) living;
    feint_status status;
    char *reason;
} crew;

/* Rank r takes the device `task->where.device + r`. On failure none is left running. */
feint_status crew_start(const assignment *task, int32_t width, int lock, crew *started);

void crew_signal(const crew *working, int number);

/* Whether all have ended; it does not wait. */
bool crew_has_ended(crew *working);

/* Then, the job's status and reason. It frees the crew. */
feint_status crew_finish(crew *ended);

#endif
