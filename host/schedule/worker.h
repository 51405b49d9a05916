/* One job in a process of its own, so that a crash fails that run alone. A worker starts by exec,
 * as neither OpenMP nor CUDA survives a fork, and dies with its parent. */
#ifndef SCHEDULE_WORKER_H
#define SCHEDULE_WORKER_H

#include <sys/types.h>

#include "run/execute.h"

#define WORKER_COMMAND "--worker"

typedef struct worker {
    pid_t process;
    int reason; /* a file in memory, in which it says why it failed */
} worker;

/* The worker shares `lock`, so that the folder stays locked as long as either lives. */
feint_status worker_start(const assignment *task, int lock, worker *started);

/* The job's status and reason, once waitpid has given `wait_status`. */
feint_status worker_finish(worker *ended, int wait_status);

/* The worker's side; `arguments` follow WORKER_COMMAND. Gives the exit status. */
int worker_main(int count, char **arguments);

#endif
