/* The mpi plugin's descriptor, and the world of the processes that a launcher has started. */
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

#include "instance.h"

enum { FAILURE_TAG = 1 };

static mpi *owner_of(const feint_world *world)
{
    return (mpi *)((char *)world - offsetof(mpi, own_world));
}

static feint_status gather_locked(mpi *self, const void *mine, int64_t bytes, void *all)
{
    FEINT_TRY(check(self, MPI_SUCCESS));
    if (bytes > INT_MAX)
        return feint_fail(self->host, FEINT_FAILED, "a rank cannot send more than 2 GiB at once");
    MPI_Request request;
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): `complete` waits for it */
    return complete(self,
                    MPI_Iallgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                                   MPI_COMM_WORLD, &request),
                    &request);
}

static feint_status gather(const feint_world *world, const void *mine, int64_t bytes, void *all)
{
    mpi *self = owner_of(world);
    (void)pthread_mutex_lock(&self->lock);
    const feint_status status = gather_locked(self, mine, bytes, all);
    self->gathers++;
    (void)pthread_mutex_unlock(&self->lock);
    return status;
}

/* Errors are left to the gather that follows. */
static void announce_failure(const feint_world *world, int32_t is_cause)
{
    (void)is_cause;
    mpi *self = owner_of(world);
    (void)pthread_mutex_lock(&self->lock);
    self->announcement = self->gathers + 1;
    /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a freed request needs no wait */
    for (int rank = 0; rank < world->ranks && !*self->fault; rank++) {
        MPI_Request request;
        if (rank != world->rank && MPI_Isend(&self->announcement, 1, MPI_INT64_T, rank, FAILURE_TAG,
                                             MPI_COMM_WORLD, &request) == MPI_SUCCESS)
            (void)MPI_Request_free(&request);
    }
    /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
    (void)pthread_mutex_unlock(&self->lock);
}

/* Some may be of an earlier run. */
static void receive_announcements(mpi *self)
{
    int waiting = 0;
    int64_t round = 0;
    while (!*self->fault &&
           MPI_Iprobe(MPI_ANY_SOURCE, FAILURE_TAG, MPI_COMM_WORLD, &waiting, MPI_STATUS_IGNORE) ==
               MPI_SUCCESS &&
           waiting &&
           MPI_Recv(&round, 1, MPI_INT64_T, MPI_ANY_SOURCE, FAILURE_TAG, MPI_COMM_WORLD,
                    MPI_STATUS_IGNORE) == MPI_SUCCESS)
        if (round > self->failure_round)
            self->failure_round = round;
}

/* A rank that is in a gather will learn of the failure there. */
static int32_t has_failed(const feint_world *world)
{
    mpi *self = owner_of(world);
    if (pthread_mutex_trylock(&self->lock) != 0)
        return false;
    receive_announcements(self);
    const bool failed = self->failure_round > self->gathers;
    (void)pthread_mutex_unlock(&self->lock);
    return failed;
}

/* The components that some builds of MPI load expect its symbols to be global. */
static void publish_symbols(void)
{
    Dl_info library;
    void *symbol = dlsym(RTLD_DEFAULT, "PMPI_Init");
    if (symbol && dladdr(symbol, &library))
        (void)dlopen(library.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
}

static feint_status join(void *instance, const feint_world **joined)
{
    mpi *self = instance;
    feint_world *world = &self->own_world;
    *world = (feint_world){.size = sizeof *world, .gather = gather};
    *joined = world;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;

    publish_symbols();
    (void)setenv("OMPI_MCA_mpi_yield_when_idle", "0", 0); /* `complete` sleeps instead */
    int threading = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading) != MPI_SUCCESS)
        return feint_fail(self->host, FEINT_FAILED, "MPI does not start");
    self->joined = true;
    if (threading >= MPI_THREAD_SERIALIZED) {
        world->announce_failure = announce_failure;
        world->has_failed = has_failed;
    }
    FEINT_TRY(check(self, MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)));
    FEINT_TRY(check(self, MPI_Comm_rank(MPI_COMM_WORLD, &world->rank)));
    FEINT_TRY(check(self, MPI_Comm_size(MPI_COMM_WORLD, &world->ranks)));

    MPI_Comm machine;
    FEINT_TRY(check(self, MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world->rank,
                                              MPI_INFO_NULL, &machine)));
    FEINT_TRY(check(self, MPI_Comm_rank(machine, &world->local_rank)));
    FEINT_TRY(check(self, MPI_Comm_size(machine, &world->local_ranks)));
    return check(self, MPI_Comm_free(&machine));
}

static void limit(void *instance, double seconds)
{
    ((mpi *)instance)->timeout = seconds;
}

/* After a fault the process exits without MPI_Finalize, which makes the launcher end the others. */
static void destroy(void *instance)
{
    mpi *self = instance;
    stop_sums(self);
    if (!self->joined || *self->fault)
        return;
    receive_announcements(self);
    (void)MPI_Finalize();
}

static const feint_launcher launcher = {.size = sizeof launcher, .join = join, .limit = limit};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(mpi),
    .kind = "collective",
    .name = "mpi",
    .summary = "Joins the ranks of mpirun or srun, and sums their gradients in host memory.",
    .options = FEINT_OPTIONS(
        FEINT_REAL(mpi, timeout, "600", 0.1, 1e6,
                   "Seconds that a rank waits for the others, while they load data, evaluate or "
                   "save, before it takes them for dead.",
                   .flags = FEINT_OPTION_INERT)),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_COLLECTIVE, &mpi_sums),
                                   FEINT_INTERFACE(FEINT_LAUNCHER, &launcher)),
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
