/* The mpi plugin has two roles, in separate instances: the launcher, which lasts as long as the
 * process, and each run's collective. */
#ifndef MPI_INSTANCE_H
#define MPI_INSTANCE_H

#include <feint/collective.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct span {
    float *values;
    int64_t count;
} span;

typedef struct mpi {
    const feint_host *host;
    double timeout;
    char fault[MPI_MAX_ERROR_STRING + 100]; /* why the ranks are out of reach; else empty */

    /* The launcher's. */
    bool joined;
    feint_world own_world;
    pthread_mutex_t lock;  /* over the world's slots, which another thread may call */
    int64_t gathers;       /* that this rank has finished */
    int64_t announcement;  /* being sent: the number of its next gather, counted from 1 */
    int64_t failure_round; /* the latest announcement that it has received */

    /* A collective's. */
    const feint_world *world;
    MPI_Comm communicator;
    span *begun;
    int64_t begun_count, begun_capacity;
    float *parts;          /* each rank's values for this rank's slice */
    int *counts, *offsets; /* of each rank's slice in a piece */
    int *part_counts, *part_offsets;
} mpi;

extern const feint_collective mpi_sums;
void stop_sums(mpi *self);

/* Turns an MPI call's result into a status. Once a call has failed, all do. */
feint_status check(mpi *self, int result);

/* The same for a call that has begun `request`, which it waits for until the timeout. */
feint_status complete(mpi *self, int result, MPI_Request *request);

#endif
