/* NCCL: ranks are real processes, which communicate through shared memory that the id names.
 *
 * Only non-blocking communicators are emulated. Joining, finalizing and every third sum stay in
 * progress for a while, and a dead rank raises no error: its peers wait until they abort.
 * Finalizing and destroying wait for every rank to do the same, and so for ever after one aborts.
 * Two ranks on one card of one host are refused. NCCL_HOSTID names the host, as it stood when
 * the process first called NCCL. */
#include <fcntl.h>
#include <nccl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "doubles.h"

enum { MOST_RANKS = 8, PIECE = 1 << 16, POLLS_IN_PROGRESS = 2 };

/* A sum goes in rounds of one piece: each rank posts its own, and then reads everyone's. */
typedef struct mailbox {
    char host[64];
    atomic_int card;     /* plus 1, once the rank has joined */
    atomic_int goodbyes; /* 1 once it finalizes, and 2 once it destroys */
    _Atomic uint64_t posted;
    _Atomic uint64_t read;
    uint64_t call;
    size_t count;
    ncclDataType_t type;
    float values[PIECE];
} mailbox;

typedef struct queued_sum {
    ncclComm_t communicator;
    cudaStream_t stream;
    const float *from;
    float *to;
    uint64_t call;
    size_t count;
    ncclDataType_t type;
    size_t done;
} queued_sum;

/* It is never freed, since queued work may still point to it. */
struct ncclComm {
    ncclComm_t older;
    ncclUniqueId id;
    mailbox *boxes;
    int rank, ranks;
    enum { JOINING, WORKING, FINALIZED, ENDED } phase;
    ncclResult_t state;
    int polls_left;
    queued_sum deferred; /* by the call in progress, if it has a communicator */
    uint64_t calls;
    int64_t unfinished;
};

static ncclComm_t newest;

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclInvalidUsage ? "invalid usage" : "an emulated error";
}

static const char *host_id(void)
{
    static char id[sizeof((mailbox *)NULL)->host];
    const char *given = getenv("NCCL_HOSTID");
    if (!*id && given)
        (void)snprintf(id, sizeof id, "%s", given);
    if (!*id)
        (void)gethostname(id, sizeof id - 1);
    return id;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId)
{
    static int made;
    (void)host_id();
    memset(uniqueId, 0, sizeof *uniqueId);

    /* After a NUL, so that an id which travels as text is lost. */
    (void)snprintf(uniqueId->internal + 1, sizeof uniqueId->internal - 1, "/feint-nccl-%d-%d",
                   (int)getpid(), made++);
    const int file = shm_open(uniqueId->internal + 1, O_CREAT | O_TRUNC | O_RDWR, 0600);
    const bool sized = file >= 0 && ftruncate(file, MOST_RANKS * sizeof(mailbox)) == 0;
    return close(file) == 0 && sized ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t *config)
{
    LOCKED();
    if (rank < 0 || rank >= nranks || nranks > MOST_RANKS || config->magic != 0xcafebeef)
        return ncclInvalidArgument;
    if (config->blocking != 0)
        violation("a blocking communicator is not safe to abort");
    const int file = shm_open(commId.internal + 1, O_RDWR, 0);
    mailbox *boxes =
        mmap(NULL, MOST_RANKS * sizeof *boxes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (close(file) != 0 || boxes == MAP_FAILED)
        return ncclSystemError;
    memcpy(boxes[rank].host, host_id(), sizeof boxes[rank].host);
    boxes[rank].card = card_of(current_device()) + 1;
    *comm = new_zeroed(sizeof **comm);
    **comm = (struct ncclComm){.older = newest,
                               .id = commId,
                               .boxes = boxes,
                               .rank = rank,
                               .ranks = nranks,
                               .state = ncclInProgress};
    newest = *comm;
    return ncclInProgress;
}

static ncclResult_t poll_joining(ncclComm_t comm)
{
    ncclResult_t result = ncclSuccess;
    for (int i = 0; i < comm->ranks; i++) {
        if (!comm->boxes[i].card)
            return ncclInProgress;
        for (int j = 0; j < i; j++)
            if (comm->boxes[i].card == comm->boxes[j].card &&
                strcmp(comm->boxes[i].host, comm->boxes[j].host) == 0)
                result = ncclInvalidUsage;
    }
    (void)shm_unlink(comm->id.internal + 1);
    comm->phase = WORKING;
    return result;
}

/* ---- Sums ---- */

static bool all_reached(ncclComm_t comm, uint64_t round, bool reading)
{
    for (int i = 0; i < comm->ranks; i++)
        if ((reading ? comm->boxes[i].read : comm->boxes[i].posted) < round)
            return false;
    return true;
}

/* Returns false while it waits for another rank. */
static bool run_round(queued_sum *sum)
{
    ncclComm_t comm = sum->communicator;
    mailbox *mine = &comm->boxes[comm->rank];
    const size_t piece = sum->count - sum->done < PIECE ? sum->count - sum->done : PIECE;
    if (mine->posted == mine->read) {
        if (!all_reached(comm, mine->read, true))
            return false;
        mine->call = sum->call;
        mine->count = sum->count;
        mine->type = sum->type;
        memcpy(mine->values, sum->from + sum->done, piece * sizeof(float));
        mine->posted++;
    }
    if (!all_reached(comm, mine->posted, false))
        return false;

    memset(sum->to + sum->done, 0, piece * sizeof(float));
    for (const mailbox *box = comm->boxes; box < comm->boxes + comm->ranks; box++) {
        if (box->call != sum->call || box->count != sum->count || box->type != sum->type)
            violation("the ranks disagree: call %lu with %zu values of type %d meets call %lu "
                      "with %zu of type %d",
                      sum->call, sum->count, sum->type, box->call, box->count, box->type);
        for (size_t i = 0; i < piece; i++)
            sum->to[sum->done + i] += box->values[i];
    }
    sum->done += piece;
    mine->read++;
    return true;
}

/* After an abort it ends at once, and leaves the values unsummed. */
static bool run_sum(void *argument)
{
    queued_sum *sum = argument;
    while (sum->done < sum->count && sum->communicator->phase != ENDED)
        if (!run_round(sum))
            return false;
    sum->communicator->unfinished--;
    return true;
}

static void require_live(ncclComm_t comm)
{
    if (!comm || comm->phase == ENDED)
        violation("a communicator is used after its end");
}

static ncclResult_t stay_in_progress(ncclComm_t comm)
{
    comm->polls_left = POLLS_IN_PROGRESS;
    return comm->state = ncclInProgress;
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream)
{
    LOCKED();
    require_live(comm);
    if (comm->state != ncclSuccess || comm->phase != WORKING)
        return ncclInvalidArgument;
    if (op != ncclSum || datatype != ncclFloat32)
        violation("only sums of floats are emulated");
    queued_sum sum = {comm, stream, .call = comm->calls++, .count = count, .type = datatype};
    if (count == 0)
        return ncclSuccess; /* on this rank alone */
    sum.from = behind(sendbuff, count * sizeof(float), "the source of a sum");
    sum.to = behind(recvbuff, count * sizeof(float), "the target of a sum");
    comm->unfinished++;
    if (sum.call % 3 == 0) {
        comm->deferred = sum;
        return stay_in_progress(comm);
    }
    enqueue(stream, run_sum, &sum, sizeof sum);
    return ncclSuccess;
}

static bool all_said_goodbye(ncclComm_t comm)
{
    for (int i = 0; i < comm->ranks; i++)
        if (comm->boxes[i].goodbyes < comm->boxes[comm->rank].goodbyes)
            return false;
    return true;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError)
{
    LOCKED();
    require_live(comm);
    if (comm->phase == JOINING) {
        comm->state = poll_joining(comm);
    } else if (comm->state == ncclInProgress && all_said_goodbye(comm) && comm->polls_left-- == 0) {
        if (comm->deferred.communicator)
            enqueue(comm->deferred.stream, run_sum, &comm->deferred, sizeof comm->deferred);
        comm->deferred.communicator = NULL;
        comm->state = ncclSuccess;
    }
    *asyncError = comm->state;
    return ncclSuccess;
}

/* ---- Ending ---- */

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    LOCKED();
    require_live(comm);
    if (comm->state != ncclSuccess || comm->unfinished > 0)
        violation("a communicator is finalized with work unfinished");
    comm->phase = FINALIZED;
    comm->boxes[comm->rank].goodbyes++;
    return stay_in_progress(comm);
}

static ncclResult_t end(ncclComm_t comm)
{
    LOCKED();
    require_live(comm);
    (void)shm_unlink(comm->id.internal + 1);
    (void)munmap(comm->boxes, MOST_RANKS * sizeof(mailbox));
    comm->phase = ENDED;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    hang_if_asked(__func__);
    return end(comm);
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    require_live(comm);
    if (comm->phase != FINALIZED || comm->state != ncclSuccess)
        violation("a communicator is destroyed before it is finalized");
    comm->boxes[comm->rank].goodbyes++;
    while (!all_said_goodbye(comm))
        (void)nanosleep(&(struct timespec){.tv_nsec = 1000 * 1000}, NULL);
    return end(comm);
}
