#include "ranks/shared_memory.h"

#include <pthread.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

enum { SLOT_BYTES = 1 << 18 };

/* Double buffering: a rank fills one of its two slots while slower ranks still read the other, so
 * a round needs only one barrier. */
typedef struct shared_buffers {
    pthread_barrier_t barrier;
    _Atomic int64_t failure_round; /* the next of the last rank to fail, counted from 1 */
    alignas(64) char slots[][2][SLOT_BYTES];
} shared_buffers;

static size_t bytes_for(int32_t ranks)
{
    return sizeof(shared_buffers) + (size_t)ranks * 2 * SLOT_BYTES;
}

static feint_status map(int file, int32_t ranks, shared_buffers **memory)
{
    *memory = mmap(NULL, bytes_for(ranks), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return *memory == MAP_FAILED ? fail_errno(FEINT_FAILED, "map", "the ranks' shared memory")
                                 : FEINT_OK;
}

static feint_status set_up(int file, int32_t ranks)
{
    shared_buffers *memory;
    if (file < 0 || ftruncate(file, (off_t)bytes_for(ranks)) != 0)
        return fail_errno(FEINT_FAILED, "make", "the ranks' shared memory");
    FEINT_TRY(map(file, ranks, &memory));
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&memory->barrier, &shared, (unsigned)ranks);
    pthread_barrierattr_destroy(&shared);
    munmap(memory, bytes_for(ranks));
    return FEINT_OK;
}

feint_status shared_memory_create(int32_t ranks, int *file)
{
    *file = memfd_create("feint-ranks", MFD_CLOEXEC);
    const feint_status status = set_up(*file, ranks);
    if (status != FEINT_OK && *file >= 0)
        close(*file);
    return status;
}

static feint_status gather(const feint_world *world, const void *mine, int64_t bytes, void *all)
{
    shared_memory_world *self = (shared_memory_world *)world;
    for (int64_t first = 0; first < bytes; first += SLOT_BYTES) {
        const size_t length = (size_t)MIN(bytes - first, SLOT_BYTES);
        const int64_t turn = self->rounds % 2;
        memcpy(self->memory->slots[world->rank][turn], (const char *)mine + first, length);
        pthread_barrier_wait(&self->memory->barrier);
        for (int32_t rank = 0; rank < world->ranks; rank++)
            memcpy((char *)all + rank * bytes + first, self->memory->slots[rank][turn], length);
        self->rounds++;
    }
    return FEINT_OK;
}

static void announce_failure(const feint_world *world, int32_t is_cause)
{
    (void)is_cause;
    const shared_memory_world *self = (const shared_memory_world *)world;
    self->memory->failure_round = self->rounds + 1;
}

static int32_t has_failed(const feint_world *world)
{
    const shared_memory_world *self = (const shared_memory_world *)world;
    return self->memory->failure_round > self->rounds;
}

feint_status shared_memory_join(int file, int32_t rank, int32_t ranks, shared_memory_world *joined)
{
    *joined = (shared_memory_world){.world = {.size = sizeof(feint_world),
                                              .rank = rank,
                                              .ranks = ranks,
                                              .local_rank = rank,
                                              .local_ranks = ranks,
                                              .gather = gather,
                                              .announce_failure = announce_failure,
                                              .has_failed = has_failed}};
    return map(file, ranks, &joined->memory);
}
