#include "cpu/device.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* Below this cost, waking a thread and moving data to its cache take longer than the work. */
enum { LEAST_COST_PER_THREAD = 56 * 1024 };

/* Moments that decay become denormal, and arithmetic on those is many times slower. */
#if defined(__x86_64__)
enum { FLUSH_DENORMALS = 0x8040 };

static uint64_t float_mode(void)
{
    return _mm_getcsr();
}

static void set_float_mode(uint64_t mode)
{
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
enum { FLUSH_DENORMALS = 1 << 24 };

static uint64_t float_mode(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void set_float_mode(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
enum { FLUSH_DENORMALS = 0 };

static uint64_t float_mode(void)
{
    return 0;
}

static void set_float_mode(uint64_t mode)
{
    (void)mode;
}
#endif

float *arena_reserve(arena *from, int64_t count)
{
    if (from->floats && count <= from->capacity)
        return from->floats;
    free(from->floats);
    from->capacity = round_up(count + count / 2 + 1, LINE_FLOATS);
    from->floats =
        aligned_alloc(LINE_FLOATS * sizeof(float), (size_t)from->capacity * sizeof(float));
    return from->floats;
}

void device_free(cpu_device *device)
{
    free(device->common.floats);
    free(device->scratch.floats);
    packed_weights_free(&device->weights);
}

int64_t threads_for(const cpu_device *device, int64_t cost)
{
    const int64_t worth = cost / LEAST_COST_PER_THREAD;
    return worth < 2 ? 1 : least_of(worth, device->host->threads);
}

static bool overlap(const feint_view *a, const feint_view *b)
{
    return a && b && (uintptr_t)a->data < (uintptr_t)row_of(b, b->rows) &&
           (uintptr_t)b->data < (uintptr_t)row_of(a, a->rows);
}

static bool gradients_overlap(const feint_call *call)
{
    for (int i = 0; i < FEINT_MOST_INPUTS; i++)
        for (int j = 0; j < i; j++)
            if (overlap(call->in_gradient[i], call->in_gradient[j]))
                return true;
    return false;
}

static void run_part(const feint_call *call, const work *job, int64_t first, int64_t end,
                     float *memory)
{
    const share own = {first, end, memory, memory + round_up(job->sums, LINE_FLOATS), job->context};
    if (job->sums > 0)
        memset(own.sums, 0, (size_t)job->sums * sizeof(float));
    const uint64_t callers_mode = float_mode();
    set_float_mode(callers_mode | FLUSH_DENORMALS);
    job->kernel(call, &own);
    set_float_mode(callers_mode);
}

feint_status share_work(cpu_device *device, const feint_call *call, const work *job)
{
    int64_t parts = least_of(threads_for(device, job->cost), job->items);
    if (parts < 1 || (parts > 1 && gradients_overlap(call)))
        parts = 1;
    const int64_t piece = round_up(job->sums, LINE_FLOATS) + round_up(job->scratch, LINE_FLOATS);
    float *memory = arena_reserve(&device->scratch, parts * piece);
    if (!memory)
        return kernel_out_of_memory(device);
    if (parts == 1) {
        run_part(call, job, 0, job->items, memory);
        return FEINT_OK;
    }

    /* Always the whole team: the runtime would end and restart threads whenever its size changed.
     */
#pragma omp parallel for schedule(static, 1) num_threads(device->host->threads)
    for (int64_t part = 0; part < parts; part++)
        run_part(call, job, job->items * part / parts, job->items * (part + 1) / parts,
                 memory + part * piece);
    for (int64_t part = 1; part < parts; part++)
        for (int64_t i = 0; i < job->sums; i++)
            memory[i] += memory[part * piece + i];
    return FEINT_OK;
}
