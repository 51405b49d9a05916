/* The CUDA runtime's memory. Device memory starts poisoned and lies between guard pages. Its
 * addresses have a bit set that makes them fault on the host; only queued work gets the real ones.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "doubles.h"

enum { PAGE = 4096, ALIGNMENT = 256, PINNED = -1 };
#define DEVICE_BIT ((uintptr_t)1 << 62)

typedef struct allocation {
    LIST_ENTRY(allocation) link;
    int device; /* or PINNED */
    char *start;
    size_t bytes;
    char *pages; /* they end less than ALIGNMENT after the bytes do */
    size_t page_bytes;
} allocation;

static LIST_HEAD(, allocation) allocations = LIST_HEAD_INITIALIZER(allocations);
static size_t taken;

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static uintptr_t address_of(const allocation *block)
{
    return (uintptr_t)block->start | (block->device == PINNED ? 0 : DEVICE_BIT);
}

static allocation *holder(int device, const void *start, size_t bytes)
{
    for (allocation *block = LIST_FIRST(&allocations); block; block = LIST_NEXT(block, link)) {
        const size_t offset = (uintptr_t)start - address_of(block);
        if (block->device == device && offset < block->bytes && bytes <= block->bytes - offset)
            return block;
    }
    return NULL;
}

void *behind(const void *address, size_t bytes, const char *what)
{
    const allocation *block = holder(current_device(), address, bytes);
    if (!block)
        violation("%s, %zu bytes at %p, is not in the memory of GPU %d", what, bytes, address,
                  current_device());
    return block->start + ((uintptr_t)address - address_of(block));
}

static bool is_pinned(const void *start, size_t bytes)
{
    return holder(PINNED, start, bytes) != NULL;
}

static void *new_allocation(int device, size_t bytes)
{
    allocation *block = new_zeroed(sizeof *block);
    *block = (allocation){.device = device, .bytes = bytes, .page_bytes = round_up(bytes, PAGE)};
    char *low =
        mmap(NULL, block->page_bytes + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (low == MAP_FAILED || mprotect(low + PAGE, block->page_bytes, PROT_READ | PROT_WRITE) != 0)
        violation("the host has no room for %zu bytes of device memory", bytes);
    block->pages = low + PAGE;
    block->start = block->pages + block->page_bytes - round_up(bytes, ALIGNMENT);
    if (device != PINNED) {
        memset(block->pages, POISON, block->page_bytes);
        taken += bytes;
    }
    LIST_INSERT_HEAD(&allocations, block, link);
    counted.allocations++;
    return (void *)address_of(block); /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_poison(const char *from, const char *end)
{
    while (from < end && (unsigned char)*from == POISON)
        from++;
    return from == end;
}

static cudaError_t free_allocation(int device, void *start)
{
    if (!start)
        return cudaSuccess;
    drain_all_streams();
    LOCKED();
    allocation *block = holder(device, start, 0);
    if (!block || address_of(block) != (uintptr_t)start)
        violation("%p is freed, but is no allocation of this kind and device", start);
    if (device != PINNED) {
        if (!is_poison(block->pages, block->start) ||
            !is_poison(block->start + block->bytes, block->pages + block->page_bytes))
            violation("something wrote just outside the %zu bytes at %p", block->bytes, start);
        taken -= block->bytes;
    }
    (void)munmap(block->pages - PAGE, block->page_bytes + 2 * PAGE);
    LIST_REMOVE(block, link);
    free(block);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    LOCKED();
    *total = (size_t)emulated_setting("EMULATED_MIB", 4096) << 20;
    *free = *total - taken;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    LOCKED();
    size_t available, total;
    (void)cudaMemGetInfo(&available, &total);
    if (size > available)
        return cudaErrorMemoryAllocation;
    *devPtr = size > 0 ? new_allocation(current_device(), size) : NULL;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    LOCKED();
    *ptr = new_allocation(PINNED, size);
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    return free_allocation(current_device(), devPtr);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return free_allocation(PINNED, ptr);
}

/* ---- Copies. Both ends are touched only when the work runs ---- */

typedef struct queued_copy {
    void *to;
    const void *from; /* or NULL, to set each byte to `value` */
    int value;
    size_t bytes;
} queued_copy;

static bool run_copy(void *argument)
{
    const queued_copy *copy = argument;
    if (copy->from)
        memcpy(copy->to, copy->from, copy->bytes);
    else
        memset(copy->to, copy->value, copy->bytes);
    return true;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    LOCKED();
    void *to = behind(devPtr, count, "the target of a memset");
    enqueue(stream, run_copy, &(queued_copy){to, NULL, value, count}, sizeof(queued_copy));
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    LOCKED();
    if (kind == cudaMemcpyHostToDevice) {
        dst = behind(dst, count, "the target of an upload");
        if (!is_pinned(src, count))
            violation("an upload from memory that is not pinned may block the host");
        counted.uploads++;
    } else if (kind == cudaMemcpyDeviceToHost) {
        src = behind(src, count, "the source of a download");
    } else {
        violation("copies of kind %d are not emulated", (int)kind);
    }
    enqueue(stream, run_copy, &(queued_copy){dst, src, 0, count}, sizeof(queued_copy));
    return cudaSuccess;
}
