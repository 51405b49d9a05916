/* An instance of the cuda back end: one GPU, one stream, and the memory that it keeps. */
#ifndef CUDA_GPU_H
#define CUDA_GPU_H

#include <cublas_v2.h>
#include <feint/backend.h>

#include "held.h"
#include "queue.h"

enum { PRECISION_F32, PRECISION_TF32, PRECISION_BF16 };
enum { RING_CHUNKS = 4, WORKSPACES = 3 };

/* Device memory that only grows. */
typedef struct device_buffer {
    void *memory;
    int64_t bytes;
} device_buffer;

/* Pinned memory that uploads pass through. A chunk is filled again once its event has passed. */
typedef struct upload_ring {
    char *memory;
    cudaEvent_t drained[RING_CHUNKS];
    int chunk;
    int64_t used;
} upload_ring;

/* A parameter in bf16. */
typedef struct rounded_weight {
    matrix source;
    uint64_t version;
    device_buffer copy;
} rounded_weight;

typedef struct gpu {
    const feint_host *host;
    int32_t precision;
    int32_t fuse;

    cuda_queue queue;
    char description[384];
    int64_t most_blocks; /* in a CUDA grid: enough to fill the device; kernels loop over the rest */

    held_work held;

    upload_ring ring;
    device_buffer workspaces[WORKSPACES]; /* for the length of one operation */
    device_buffer partial_sums;           /* for the length of one sum */

    cublasHandle_t blas;
    device_buffer blas_workspace;
    rounded_weight *weights;
    int64_t weight_count;
    int64_t weight_capacity;
} gpu;

/* FEINT_OK, or fails with "CUDA could not <action>". */
feint_status check(const gpu *self, cudaError_t error, const char *action);

/* Makes this GPU the calling thread's. */
feint_status make_current(gpu *self);

/* Comes before any use of the stream: does the same, and queues the kernels that were held back. */
feint_status enter(gpu *self);

/* ---- chain.c ---- */

feint_status flush_chain(gpu *self);

/* Work that touches only known memory may call this for each piece of it, and then `make_current`
 * in place of `enter`. It queues the held kernels only if the order matters. */
feint_status make_way(gpu *self, matrix floats, bool writes);

/* ---- memory.c ---- */

feint_status start_memory(gpu *self);
void stop_memory(gpu *self);

feint_status allocate(void *instance, int64_t bytes, void **memory);
void release(void *instance, void *memory);
feint_status free_memory(void *instance, int64_t *bytes);
feint_status upload(void *instance, void *to, const void *from, int64_t bytes);
feint_status download(void *instance, void *to, const void *from, int64_t bytes);

/* Makes room for `bytes`. If the buffer has to grow, it loses what it held. */
feint_status reserve(gpu *self, device_buffer *room, int64_t bytes);

/* An uninitialised matrix in `room`. */
feint_status scratch_matrix(gpu *self, device_buffer *room, int64_t rows, int64_t columns,
                            matrix *borrowed);

/* ---- products.c ---- */

feint_status start_products(gpu *self, const struct cudaDeviceProp *device);
void stop_products(gpu *self);

/* Frees the bf16 copies of the parameters. */
void forget_weights(gpu *self);

#endif
