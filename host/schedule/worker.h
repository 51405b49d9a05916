/* One rank of a job in a process of its own, so that a crash fails that run alone. A worker starts
 * by exec, as neither OpenMP nor CUDA survives a fork, and dies with its parent. */
#ifndef SCHEDULE_WORKER_H
#define SCHEDULE_WORKER_H

#include <sys/types.h>

#include "run/execute.h"

#define WORKER_COMMAND "--worker"

typedef struct worker {
    pid_t process;
    int reason; /* a file in memory, in which it says why it failed */
} worker;

/* A worker's place in its job, and the files that it inherits. */
typedef struct post {
    int32_t rank, ranks;
    int lock;  /* the folder stays locked as long as the worker or its parent lives */
    int board; /* of ranks/board.h; -1 for one rank */
} post;

feint_status worker_start(const assignment *task, post place, worker *started);

/* Starts a back end on a device and stops it again, in a child, as a claim on a GPU would last as
 * long as this process. */
feint_status worker_try_device(const section *backend, int32_t number);

/* The job's status and reason, once waitpid has given `wait_status`. */
feint_status worker_finish(worker *ended, int wait_status);

/* The worker's side; `arguments` follow WORKER_COMMAND. Gives the exit status. */
int worker_main(int count, char **arguments);

#endif
