/* Kind "collective": joins the ranks that share a run.
 *
 * Every rank makes the same calls in the same order with the same counts, even a rank without
 * examples. A call that waits for a dead rank fails within the plugin's deadline. */
#ifndef FEINT_COLLECTIVE_H
#define FEINT_COLLECTIVE_H

#include "backend.h"

#define FEINT_COLLECTIVE "feint.collective/1"

/* The ranks, and a slow channel between their hosts. Valid until the instance is destroyed. */
typedef struct feint_world feint_world;
struct feint_world {
    uint32_t size;
    int32_t rank;
    int32_t ranks;
    int32_t local_rank; /* among the ranks on this machine */
    int32_t local_ranks;
    uint32_t reserved;

    /* Gives every rank each rank's `bytes`, in order of rank. */
    feint_status (*gather)(const feint_world *world, const void *mine, int64_t bytes, void *all);

    /* Since ABI 1.1, for a collective whose sums block the host, where no gather reaches it. These
     * may be called from any one thread at a time. A collective's world has all three; a launcher's
     * may leave any NULL. */

    /* Tells the other ranks that this one has failed, and does not wait. `is_cause` is 0 if the
     * failure may only follow from another rank's, whose reason the user should get instead. */
    void (*announce_failure)(const feint_world *world, int32_t is_cause);

    /* Whether a rank has announced a failure since the last gather. It does not wait. */
    int32_t (*has_failed)(const feint_world *world);

    /* Ends this process with `reason` in `seconds`, unless it is called again before. Infinity
     * cancels that, and must be the last call. `reason` is a constant. */
    void (*set_deadline)(const feint_world *world, double seconds, const char *reason);
};

typedef struct feint_collective {
    uint32_t size;
    uint32_t reserved;

    /* Called once, after the back end has started and before the slots below. */
    feint_status (*start)(void *self, const feint_world *world, const feint_backend *backend,
                          void *backend_self);

    /* Begins to sum `values`, in device memory, over the ranks, once the work queued so far is
     * done. It may overlap later work, which leaves `values` alone until `finish`. */
    feint_status (*sum)(void *self, float *values, int64_t count);

    /* Work queued from now on sees every sum that was begun. */
    feint_status (*finish)(void *self);

    /* Since ABI 1.1; may be NULL. The run has failed: ends the sums that were begun, so that
     * neither the back end nor `destroy` waits for another rank. It comes before the host frees any
     * device memory. It may come twice, or after a `start` that failed. */
    void (*abort)(void *self);
} feint_collective;

/* A collective may also offer this: the world of the processes that mpirun or srun has started. The
 * host makes one instance for it, which it destroys as the process ends. */
#define FEINT_LAUNCHER "feint.launcher/1"

typedef struct feint_launcher {
    uint32_t size;
    uint32_t reserved;

    /* Called once, first. The world is the instance's. */
    feint_status (*join)(void *self, const feint_world **world);

    /* How long gathers may wait from now on; it may be infinite. During a run it is the `timeout`
     * key of the run's [collective], or else the default of this plugin's. */
    void (*limit)(void *self, double seconds);
} feint_launcher;

#endif
