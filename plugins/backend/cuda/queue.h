/* What the cuda back end's `queue` slot gives a collective. The collective ends first. */
#ifndef CUDA_QUEUE_H
#define CUDA_QUEUE_H

#include <cuda_runtime_api.h>
#include <feint/abi.h>
#include <stdatomic.h>

#define CUDA_QUEUE_TAG UINT64_C(0x6665696e74637531) /* "feintcu1" */

typedef struct cuda_queue {
    uint64_t tag;
    int device;
    cudaStream_t stream;

    /* Makes the device current, and puts all of the work so far on the stream. */
    feint_status (*enter)(void *owner);
    void *owner;

    /* A collective that gives up writes `reason`, sets `aborted`, and only then lets the stream go
     * on. The back end hands out nothing that the stream has computed after that. */
    atomic_bool aborted;
    char reason[256];
} cuda_queue;

#endif
