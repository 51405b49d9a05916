/* What nvcc gives a kernel, for a C compiler. It is included before each file of kernels/cuda. */
#ifndef EMULATOR_SHIM_H
#define EMULATOR_SHIM_H

#include <string.h>
#include <strings.h>

#include "doubles/grid.h"

#define threadIdx (grid_position.thread)
#define blockIdx (grid_position.block)
#define blockDim (grid_position.block_size)
#define gridDim (grid_position.grid_size)

#define __device__

/* Inlining spares each thread of a chain a copy of every step's operands. Under ASan it would give
 * the chain a frame larger than a fiber's stack. */
#ifdef __SANITIZE_ADDRESS__
#define __forceinline__ inline
#else
#define __forceinline__ inline __attribute__((always_inline))
#endif

/* Blocks run one at a time, so one copy serves them all. The section is poisoned for each. */
#define __shared__ static __attribute__((section("emulated_shared")))

#define __syncthreads() grid_barrier(__LINE__)
#define __ballot_sync(mask, vote) grid_ballot(mask, vote, __LINE__)
#define __shfl_xor_sync(mask, value, distance)                                                     \
    _Generic((value), float                                                                        \
             : shuffle_float, unsigned long long                                                   \
             : grid_shuffle)(mask, value, distance, __LINE__)
#define __ffs(bits) ffs((int)(bits))

static inline uint32_t __float_as_uint(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float shuffle_float(unsigned mask, float value, int distance, int line)
{
    const uint32_t bits = (uint32_t)grid_shuffle(mask, __float_as_uint(value), distance, line);
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
