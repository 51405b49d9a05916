/* The feint_world of ranks that feint starts itself, which gather through shared memory. A gather
 * has no timeout, so the parent must kill all ranks when one dies. */
#ifndef RANKS_SHARED_MEMORY_H
#define RANKS_SHARED_MEMORY_H

#include <feint/collective.h>

typedef struct shared_memory_world {
    feint_world world; /* first, so that `gather` can cast to this struct */
    struct shared_buffers *memory;
    _Atomic int64_t rounds; /* that this rank has finished */
} shared_memory_world;

/* A file in memory for the ranks to inherit. It is closed on exec. */
feint_status shared_memory_create(int32_t ranks, int *file);

/* The world lasts as long as the process, and must not move. */
feint_status shared_memory_join(int file, int32_t rank, int32_t ranks, shared_memory_world *joined);

#endif
