/* The CUDA runtime's streams and events. Work runs as late as it may: when the host waits for it.
 *
 * In forward order a wait runs only the work that it depends on. In the other orders, every other
 * stream first runs as far as it can. Between them they show a missing event in either direction.
 */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

#include "doubles.h"

enum { STREAM_DEPTH = 1024 }; /* beyond about this much work, a real launch blocks too */

/* The point after a stream's first `count` pieces of work. Without a stream, it has passed. */
struct CUevent_st {
    cudaStream_t stream;
    uint64_t count;
};
typedef struct CUevent_st point;

typedef struct work {
    STAILQ_ENTRY(work) link;
    point after;
    work_function *run; /* or NULL */
    alignas(max_align_t) char argument[];
} work;

/* It is never freed, since events may still point to it. */
struct CUstream_st {
    cudaStream_t older;
    STAILQ_HEAD(, work) waiting;
    uint64_t queued;
    uint64_t done;
    int device;
    bool destroyed;
};

static cudaStream_t newest;
static uint64_t waits;

static point end_of(cudaStream_t stream)
{
    if (!stream || stream->destroyed)
        violation("work for the default stream, or for one that is destroyed");
    return (point){stream, stream->queued};
}

static bool has_passed(point goal)
{
    LOCKED();
    return !goal.stream || goal.stream->done >= goal.count;
}

/* With `pull`, it also runs the work of other streams that this work waits for. */
static bool run_up_to(point goal, bool pull)
{
    while (!has_passed(goal)) {
        work *next = STAILQ_FIRST(&goal.stream->waiting);
        if (!(pull ? run_up_to(next->after, true) : has_passed(next->after)))
            return false;
        if (next->run && !next->run(next->argument))
            return false;
        STAILQ_REMOVE_HEAD(&goal.stream->waiting, link);
        goal.stream->done++;
        free(next);
    }
    return true;
}

static bool try_to_reach(point goal)
{
    LOCKED();
    if (has_passed(goal))
        return true;

    if (emulated_setting("EMULATED_ORDER", (int64_t)(waits++ % ORDERS)) != ORDER_FORWARD)
        for (cudaStream_t other = newest; other; other = other->older)
            if (other != goal.stream)
                (void)run_up_to((point){other, other->queued}, false);
    return run_up_to(goal, true);
}

/* Like the real thing, this waits for ever behind a sum that never ends. */
static void reach(point goal)
{
    while (!try_to_reach(goal))
        (void)nanosleep(&(struct timespec){.tv_nsec = 200 * 1000}, NULL);
}

static cudaError_t synchronize(point goal)
{
    if (goal.stream)
        counted.syncs++;
    reach(goal);
    return cudaSuccess;
}

void drain_all_streams(void)
{
    counted.syncs++;
    for (cudaStream_t stream = newest; stream; stream = stream->older)
        reach((point){stream, stream->queued});
}

static void append(cudaStream_t stream, work *last)
{
    LOCKED();
    if (end_of(stream).stream->device != current_device())
        violation("work for a stream of GPU %d, while GPU %d is current", stream->device,
                  current_device());
    STAILQ_INSERT_TAIL(&stream->waiting, last, link);
    stream->queued++;
}

void enqueue(cudaStream_t stream, work_function *run, const void *argument, size_t bytes)
{
    work *last = new_zeroed(sizeof *last + bytes);
    last->run = run;
    memcpy(last->argument, argument, bytes);
    append(stream, last);
}

void make_room(cudaStream_t stream)
{
    const point end = end_of(stream);
    if (!has_passed((point){stream, end.count > STREAM_DEPTH ? end.count - STREAM_DEPTH : 0}))
        reach((point){stream, end.count - STREAM_DEPTH / 2});
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    *leastPriority = 0;
    *greatestPriority = -5;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    LOCKED();
    if (flags != cudaStreamNonBlocking)
        violation("a blocking stream waits for the default one, which is not emulated");
    cudaStream_t stream = new_zeroed(sizeof *stream);
    STAILQ_INIT(&stream->waiting);
    stream->device = current_device();
    stream->older = newest;
    *pStream = newest = stream;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned int flags, int priority)
{
    (void)priority;
    return cudaStreamCreateWithFlags(pStream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    LOCKED();
    end_of(stream).stream->destroyed = true;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return synchronize(end_of(stream));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags)
{
    (void)flags;
    work *last = new_zeroed(sizeof *last);
    last->after = *event;
    append(stream, last);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
    (void)flags;
    *event = new_zeroed(sizeof **event);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    LOCKED();
    *event = end_of(stream);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    hang_if_asked(__func__);
    return try_to_reach(*event) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return synchronize(*event);
}
