/* The processor as the tuned kernels see it: threads that share work, and their scratch memory. */
#ifndef CPU_DEVICE_H
#define CPU_DEVICE_H

#include "cpu/packed_weights.h"
#include "reference/views.h"

/* Memory that only grows. */
typedef struct arena {
    float *floats;
    int64_t capacity;
} arena;

/* The `self` of every tuned operation. All but the first four start zeroed. */
typedef struct cpu_device {
    const feint_host *host;
    bool rounds_to_bf16;
    bool has_amx;
    arena common;  /* for one operation, seen by all of its threads */
    arena scratch; /* cut into one piece for each thread */
    packed_weights weights;
} cpu_device;

/* At least `count` floats, aligned to a cache line; what they held is lost. NULL if memory is out.
 */
float *arena_reserve(arena *from, int64_t count);

void device_free(cpu_device *device);

/* One thread's part of some work: the items from `first` to `end` - 1. */
typedef struct share {
    int64_t first;
    int64_t end;
    float *sums;
    float *scratch;
    const void *context;
} share;

typedef struct work {
    void (*kernel)(const feint_call *call, const share *own);
    int64_t items;
    int64_t cost; /* of all items, in elements of a simple pass over memory; 0 keeps one thread */
    int64_t scratch; /* floats for each thread, not initialised */
    int64_t sums;    /* floats for each thread, zeroed, and added up at the end */
    const void *context;
} work;

/* How many threads work of this cost is worth. */
int64_t threads_for(const cpu_device *device, int64_t cost);

/* Runs the kernel on equal parts of the items, with denormal numbers flushed to zero. The parts
 * depend on the sizes and the host's thread count alone, so the bits do not depend on timing.
 * Gradients that overlap in memory are left to one thread. */
feint_status share_work(cpu_device *device, const feint_call *call, const work *job);

/* The sums of the latest work. */
static inline const float *work_sums(const cpu_device *device)
{
    return device->scratch.floats;
}

static inline int64_t least_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t divide_up(int64_t count, int64_t unit)
{
    return (count + unit - 1) / unit;
}

static inline int64_t round_up(int64_t count, int64_t unit)
{
    return divide_up(count, unit) * unit;
}

enum { LINE_FLOATS = 16 }; /* in a cache line */

#endif
