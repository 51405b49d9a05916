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

/* A worker's rank in its job, and the file descriptors that it inherits. */
typedef struct worker_args {
    int32_t rank, ranks;
    int lock;          /* the folder stays locked as long as the worker or its parent lives */
    int shared_memory; /* see ranks/shared_memory.h; -1 for one rank */
} worker_args;

feint_status worker_start(const run_task *task, worker_args args, worker *started);

/* A worker that calls `body` in a copy of this process, without exec. So no back end may have
 * started in this one. */
typedef feint_status worker_body(const void *context, const feint_world *world);
feint_status worker_fork(worker_body *body, const void *context, worker_args args, worker *started);

/* Checks that a back end starts on a device. It does so in a child, since a process holds a GPU
 * until it exits. `free_bytes` may be NULL; it gets the device's free memory, or INT64_MAX if the
 * back end does not tell. */
feint_status worker_try_device(const section *backend, int32_t number, int64_t *free_bytes);

/* The job's status and reason, once waitpid has given `wait_status`. */
feint_status worker_finish(worker *ended, int wait_status);

/* The worker's side; `arguments` follow WORKER_COMMAND. Gives the exit status. */
int worker_main(int count, char **arguments);

#endif
