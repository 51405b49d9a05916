/* Device memory, and copies to and from it. */
#include <string.h>

#include "gpu.h"

enum { MIB = 1 << 20, CHUNK_BYTES = 4 * MIB, LEAST_BUFFER_BYTES = MIB, UPLOAD_ALIGNMENT = 16 };

static feint_status out_of_device_memory(const gpu *self, int64_t bytes)
{
    size_t available = 0, total = 0;
    (void)cudaGetLastError(); /* or cuBLAS would take it for its own */
    (void)cudaMemGetInfo(&available, &total);
    return feint_fail(self->host, FEINT_FAILED,
                      "GPU %d is out of memory: %.1f MiB more are needed, and %zu of %zu MiB are "
                      "free; try a smaller train.batch_size, or fewer --jobs",
                      self->queue.device, (double)bytes / MIB, available / MIB, total / MIB);
}

static feint_status device_malloc(gpu *self, int64_t bytes, void **memory)
{
    *memory = NULL;
    FEINT_TRY(enter(self));
    const cudaError_t error = cudaMalloc(memory, bytes > 0 ? bytes : 1);
    if (error == cudaErrorMemoryAllocation)
        return out_of_device_memory(self, bytes);
    return check(self, error, "allocate memory");
}

/* A failure here is one of queued work, which the next download reports. */
static void device_free(gpu *self, void *memory)
{
    if (!memory)
        return;
    (void)enter(self);
    (void)cudaStreamSynchronize(self->queue.stream);
    (void)cudaFree(memory);
}

feint_status allocate(void *instance, int64_t bytes, void **memory)
{
    gpu *self = instance;
    FEINT_TRY(device_malloc(self, bytes, memory));
    const cudaError_t error = cudaMemsetAsync(*memory, 0, bytes, self->queue.stream);
    if (error != cudaSuccess) {
        device_free(self, *memory);
        *memory = NULL;
    }
    return check(self, error, "clear memory");
}

void release(void *instance, void *memory)
{
    device_free(instance, memory);
    forget_weights(instance); /* they may have lived there */
}

feint_status free_memory(void *instance, int64_t *bytes)
{
    gpu *self = instance;
    size_t available = 0, total = 0;
    FEINT_TRY(enter(self));
    FEINT_TRY(check(self, cudaMemGetInfo(&available, &total), "measure the free memory"));
    *bytes = (int64_t)available;
    return FEINT_OK;
}

feint_status reserve(gpu *self, device_buffer *room, int64_t bytes)
{
    if (room->memory && bytes <= room->bytes)
        return FEINT_OK;
    device_free(self, room->memory);
    room->bytes = bytes;
    return device_malloc(self, bytes, &room->memory);
}

feint_status scratch_matrix(gpu *self, device_buffer *room, int64_t rows, int64_t columns,
                            matrix *borrowed)
{
    int64_t bytes = LEAST_BUFFER_BYTES; /* doubled, so that batches soon stop outgrowing it */
    while (bytes < rows * columns * (int64_t)sizeof(float))
        bytes *= 2;
    FEINT_TRY(reserve(self, room, bytes));
    *borrowed = (matrix){.data = room->memory, .rows = rows, .columns = columns, .stride = columns};
    return FEINT_OK;
}

/* Waits only if the device is a whole ring behind. */
static feint_status next_chunk(gpu *self)
{
    upload_ring *ring = &self->ring;
    FEINT_TRY(check(self, cudaEventRecord(ring->drained[ring->chunk], self->queue.stream),
                    "queue an event"));
    ring->chunk = (ring->chunk + 1) % RING_CHUNKS;
    ring->used = 0;
    return check(self, cudaEventSynchronize(ring->drained[ring->chunk]), "finish an upload");
}

/* The whole floats that hold these bytes. */
static matrix floats_around(char *start, int64_t bytes)
{
    const int64_t size = sizeof(float), before = (int64_t)((uintptr_t)start % sizeof(float));
    const int64_t count = (before + bytes + size - 1) / size;
    return (matrix){
        .data = (float *)(start - before), .rows = 1, .columns = count, .stride = count};
}

feint_status upload(void *instance, void *to, const void *from, int64_t bytes)
{
    gpu *self = instance;
    upload_ring *ring = &self->ring;
    FEINT_TRY(make_way(self, floats_around(to, bytes), true));
    FEINT_TRY(make_current(self));
    for (int64_t done = 0; done < bytes;) {
        if (ring->used == CHUNK_BYTES)
            FEINT_TRY(next_chunk(self));
        const int64_t room = CHUNK_BYTES - ring->used;
        const int64_t piece = bytes - done < room ? bytes - done : room;
        char *staged = ring->memory + (int64_t)ring->chunk * CHUNK_BYTES + ring->used;
        memcpy(staged, (const char *)from + done, piece);
        FEINT_TRY(check(self,
                        cudaMemcpyAsync((char *)to + done, staged, piece, cudaMemcpyHostToDevice,
                                        self->queue.stream),
                        "queue an upload"));
        ring->used += (piece + UPLOAD_ALIGNMENT - 1) / UPLOAD_ALIGNMENT * UPLOAD_ALIGNMENT;
        done += piece;
    }
    return FEINT_OK;
}

feint_status download(void *instance, void *to, const void *from, int64_t bytes)
{
    gpu *self = instance;
    cudaStream_t stream = self->queue.stream;
    FEINT_TRY(enter(self));
    if (bytes > 0)
        FEINT_TRY(check(self, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream),
                        "download"));
    FEINT_TRY(check(self, cudaStreamSynchronize(stream), "finish the queued work"));
    if (atomic_load(&self->queue.aborted))
        return feint_fail(self->host, FEINT_FAILED, "%s", self->queue.reason);
    return FEINT_OK;
}

feint_status start_memory(gpu *self)
{
    void *pinned = NULL;
    FEINT_TRY(
        check(self, cudaMallocHost(&pinned, (size_t)RING_CHUNKS * CHUNK_BYTES), "pin host memory"));
    self->ring.memory = pinned;
    for (int i = 0; i < RING_CHUNKS; i++)
        FEINT_TRY(check(self,
                        cudaEventCreateWithFlags(&self->ring.drained[i], cudaEventDisableTiming),
                        "make an event"));
    return FEINT_OK;
}

void stop_memory(gpu *self)
{
    for (int i = 0; i < WORKSPACES; i++)
        (void)cudaFree(self->workspaces[i].memory);
    (void)cudaFree(self->partial_sums.memory);
    for (int i = 0; i < RING_CHUNKS && self->ring.drained[i]; i++)
        (void)cudaEventDestroy(self->ring.drained[i]);
    (void)cudaFreeHost(self->ring.memory);
}
