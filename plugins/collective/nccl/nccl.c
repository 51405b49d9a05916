/* The nccl collective. Sums run on a stream of their own, between two events of the back end's.
 *
 * NCCL has no timeout, and a sum that waits for a dead rank blocks the host wherever it next meets
 * the stream: in a download, or in any launch once the driver's queue is full. So a watchdog thread
 * aborts the communicator when another rank has failed or sums stop finishing, which lets the
 * stream and the host go on. The watchdog and the abort can block too, so the host holds a
 * deadline, which the watchdog keeps putting off. */
#include <feint/collective.h>
#include <math.h>
#include <nccl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#include "backend/cuda/queue.h"
#include "collective/nccl/sharing.h"
#include "support/grow.h"

enum {
    WATCH_NANOSECONDS = 20 * 1000 * 1000,
    ABORT_SECONDS = 5,
    SHARED_GPU_BLOCKS = 2, /* for each sum: it waits on the GPU for ranks that need that GPU too */
};

typedef struct nccl {
    const feint_host *host;
    double timeout;

    const feint_world *world;
    cuda_queue *queue;
    cudaStream_t stream;
    cudaEvent_t ready;  /* on the back end's stream, before a sum */
    cudaEvent_t summed; /* after the latest sum */
    cudaEvent_t probe;  /* after an earlier one: it shows progress while the host runs ahead */

    pthread_t watchdog;
    bool watched;
    atomic_bool stopping;

    pthread_mutex_t lock;    /* over the fields below, `summed`, `probe`, NCCL and the deadline */
    ncclComm_t communicator; /* NULL once aborted */
    bool probing;
} nccl;

static double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static feint_status check(const nccl *self, cudaError_t error)
{
    if (error == cudaSuccess)
        return FEINT_OK;
    return feint_fail(self->host, FEINT_FAILED, "CUDA failed in the nccl collective: %s",
                      cudaGetErrorString(error));
}

static feint_status check_not_aborted(const nccl *self)
{
    if (!atomic_load(&self->queue->aborted))
        return FEINT_OK;
    return feint_fail(self->host, FEINT_FAILED, "%s", self->queue->reason);
}

static void extend_deadline(const nccl *self)
{
    self->world->set_deadline(self->world, self->timeout + ABORT_SECONDS,
                              "a call into CUDA or NCCL has hung beyond collective.timeout");
}

/* Gives up on the other ranks. Only the first reason counts. */
FEINT_PRINTF(2, 3) static void abort_communicator(nccl *self, const char *reason, ...)
{
    cuda_queue *queue = self->queue;
    if (atomic_load(&queue->aborted))
        return;
    va_list arguments;
    va_start(arguments, reason);
    (void)vsnprintf(queue->reason, sizeof queue->reason, reason, arguments);
    va_end(arguments);
    atomic_store(&queue->aborted, true);

    self->world->set_deadline(self->world, ABORT_SECONDS,
                              "a rank has failed or stopped answering, and NCCL's abort has hung");
    if (self->communicator)
        (void)ncclCommAbort(self->communicator);
    self->communicator = NULL;
    extend_deadline(self);
}

/* Aborts unless it is worth waiting longer. `state` is the communicator's. */
static bool keep_waiting(nccl *self, ncclResult_t state, double since)
{
    if (state != ncclSuccess && state != ncclInProgress)
        abort_communicator(self, "NCCL failed: %s (NCCL_DEBUG=WARN shows more)",
                           ncclGetErrorString(state));
    else if (self->world->has_failed(self->world))
        abort_communicator(self, "another rank has failed");
    else if (now() - since > self->timeout)
        abort_communicator(
            self, "another rank has not answered for %g s (collective.timeout); it may have died",
            self->timeout);
    return !atomic_load(&self->queue->aborted);
}

static ncclResult_t communicator_state(const nccl *self)
{
    ncclResult_t state = ncclSuccess;
    const ncclResult_t asked = ncclCommGetAsyncError(self->communicator, &state);
    return asked == ncclSuccess ? state : asked;
}

/* Waits for a non-blocking call that gave `result`: until it ends, its work is not on the stream.
 */
static void await_call(nccl *self, ncclResult_t result)
{
    const double began = now();
    extend_deadline(self);
    while (result != ncclSuccess && keep_waiting(self, result, began)) {
        (void)sched_yield();
        result = communicator_state(self);
    }
}

/* Whether a sum has ended since the last look, or none is waiting. */
static bool made_progress(nccl *self)
{
    if (self->probing && cudaEventQuery(self->probe) == cudaSuccess) {
        self->probing = false;
        return true;
    }
    return cudaEventQuery(self->summed) == cudaSuccess;
}

static void *watch(void *instance)
{
    nccl *self = instance;
    double progress = now();
    (void)cudaSetDevice(self->queue->device);
    while (!atomic_load(&self->stopping) && !atomic_load(&self->queue->aborted)) {
        (void)nanosleep(&(struct timespec){.tv_nsec = WATCH_NANOSECONDS}, NULL);
        (void)pthread_mutex_lock(&self->lock);
        if (self->communicator) {
            extend_deadline(self);
            /* The query may block, so a failure is looked for before it. */
            if (keep_waiting(self, communicator_state(self), INFINITY) && made_progress(self))
                progress = now();
            else
                (void)keep_waiting(self, ncclSuccess, progress);
        }
        (void)pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}

static feint_status queue_sum(nccl *self, float *values, int64_t count)
{
    FEINT_TRY(check_not_aborted(self));
    await_call(self, ncclAllReduce(values, values, count, ncclFloat32, ncclSum, self->communicator,
                                   self->stream));
    FEINT_TRY(check_not_aborted(self));
    if (!self->probing)
        FEINT_TRY(check(self, cudaEventRecord(self->probe, self->stream)));
    self->probing = true;
    return check(self, cudaEventRecord(self->summed, self->stream));
}

static feint_status sum(void *instance, float *values, int64_t count)
{
    nccl *self = instance;
    FEINT_TRY(self->queue->enter(self->queue->owner));
    FEINT_TRY(check(self, cudaEventRecord(self->ready, self->queue->stream)));
    FEINT_TRY(check(self, cudaStreamWaitEvent(self->stream, self->ready, 0)));
    (void)pthread_mutex_lock(&self->lock);
    const feint_status status = queue_sum(self, values, count);
    (void)pthread_mutex_unlock(&self->lock);
    return status;
}

static feint_status finish(void *instance)
{
    const nccl *self = instance;
    FEINT_TRY(check_not_aborted(self));
    FEINT_TRY(self->queue->enter(self->queue->owner));
    return check(self, cudaStreamWaitEvent(self->queue->stream, self->summed, 0));
}

/* If the communicator has been aborted already, that is why this rank has failed. */
static void abort_sums(void *instance)
{
    nccl *self = instance;
    if (!self->stream)
        return;
    self->world->announce_failure(self->world, !atomic_load(&self->queue->aborted));
    (void)cudaSetDevice(self->queue->device);
    (void)pthread_mutex_lock(&self->lock);
    abort_communicator(self, "the run has failed");
    (void)pthread_mutex_unlock(&self->lock);
}

/* The sums' stream has the highest priority, so that a full device does not hold them back. */
static feint_status make_stream(nccl *self)
{
    int lowest = 0, highest = 0;
    FEINT_TRY(self->queue->enter(self->queue->owner));
    FEINT_TRY(check(self, cudaDeviceGetStreamPriorityRange(&lowest, &highest)));
    FEINT_TRY(
        check(self, cudaStreamCreateWithPriority(&self->stream, cudaStreamNonBlocking, highest)));
    FEINT_TRY(check(self, cudaEventCreateWithFlags(&self->ready, cudaEventDisableTiming)));
    FEINT_TRY(check(self, cudaEventCreateWithFlags(&self->summed, cudaEventDisableTiming)));
    return check(self, cudaEventCreateWithFlags(&self->probe, cudaEventDisableTiming));
}

/* Rank 0 sends NCCL's id to the others, or tells them why it cannot. */
static feint_status join(nccl *self, const feint_world *world)
{
    bool shared;
    FEINT_TRY(allow_shared_gpus(self->host, world, self->queue->device, &shared));
    struct invitation {
        ncclUniqueId id;
        ncclResult_t result;
    } mine = {.result = ncclSuccess}, *all = calloc(world->ranks, sizeof *all);
    if (!all)
        return out_of_memory(self->host);
    if (world->rank == 0)
        mine.result = ncclGetUniqueId(&mine.id);
    const feint_status status = world->gather(world, &mine, sizeof mine, all);
    const struct invitation first = all[0];
    free(all);
    FEINT_TRY(status);

    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0; /* only such a communicator is safe to abort */
    if (shared)
        config.maxCTAs = SHARED_GPU_BLOCKS;
    await_call(self, first.result != ncclSuccess
                         ? first.result
                         : ncclCommInitRankConfig(&self->communicator, world->ranks, first.id,
                                                  world->rank, &config));
    return check_not_aborted(self);
}

/* NCCL connects at the first sum, so a bad network shows here and not in the middle of a step. */
static feint_status warm_up(nccl *self, const feint_backend *backend, void *backend_self)
{
    void *value = NULL;
    FEINT_TRY(backend->allocate(backend_self, sizeof(float), &value));
    feint_status status = sum(self, value, 1);
    if (status == FEINT_OK)
        status = finish(self);
    if (status == FEINT_OK)
        status = backend->download(backend_self, NULL, NULL, 0);
    backend->release(backend_self, value);
    return status;
}

static feint_status start(void *instance, const feint_world *world, const feint_backend *backend,
                          void *backend_self)
{
    nccl *self = instance;
    cuda_queue *queue = backend->queue ? backend->queue(backend_self) : NULL;
    if (!queue || queue->tag != CUDA_QUEUE_TAG)
        return feint_fail(self->host, FEINT_BAD_INPUT,
                          "the nccl collective needs the cuda back end");
    self->world = world;
    self->queue = queue;
    FEINT_TRY(make_stream(self));
    FEINT_TRY(join(self, world));
    self->watched = pthread_create(&self->watchdog, NULL, watch, self) == 0;
    if (!self->watched)
        return feint_fail(self->host, FEINT_FAILED, "cannot start a thread to watch NCCL");
    return warm_up(self, backend, backend_self);
}

static feint_status create(void *instance)
{
    ((nccl *)instance)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return FEINT_OK;
}

static void destroy(void *instance)
{
    nccl *self = instance;
    if (!self->stream)
        return;
    (void)cudaSetDevice(self->queue->device);
    if (self->watched) {
        (void)cudaStreamSynchronize(self->stream); /* other ranks may need this one's share */
        atomic_store(&self->stopping, true);
        (void)pthread_join(self->watchdog, NULL);
    }
    if (self->communicator)
        await_call(self, ncclCommFinalize(self->communicator));
    if (self->communicator)
        (void)ncclCommDestroy(self->communicator);

    cudaEvent_t events[] = {self->ready, self->summed, self->probe};
    for (size_t i = 0; i < sizeof events / sizeof *events && events[i]; i++)
        (void)cudaEventDestroy(events[i]);
    (void)cudaStreamDestroy(self->stream);
    self->world->set_deadline(self->world, INFINITY, NULL);
}

static const feint_collective collective = {
    .size = sizeof collective, .start = start, .sum = sum, .finish = finish, .abort = abort_sums};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(nccl),
    .kind = "collective",
    .name = "nccl",
    .summary = "Sums gradients over GPUs with NCCL, while the backward pass goes on.",
    .options = FEINT_OPTIONS(
        FEINT_REAL(nccl, timeout, "600", 0.1, 1e6,
                   "Seconds to wait for the other ranks before the run fails. It must outlast "
                   "their longest pause, such as writing a checkpoint.",
                   .flags = FEINT_OPTION_INERT)),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_COLLECTIVE, &collective)),
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
