/* Counter-based random numbers. A draw is a pure function of its key, so it does not depend on
 * threads, ranks, batch order or where a run resumed. These functions are part of the ABI: back
 * ends must reproduce them bit for bit. */
#ifndef FEINT_RANDOM_H
#define FEINT_RANDOM_H

#include "abi.h"

#ifdef __CUDACC__
#define FEINT_PURE static inline __host__ __device__
#else
#define FEINT_PURE static inline
#endif

/* The `counter`th key below `key`; also 64 random bits. The mixer is SplitMix64's. */
FEINT_PURE uint64_t feint_random_key(uint64_t key, uint64_t counter)
{
    uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
    return bits ^ (bits >> 31);
}

/* Uniform in (0, 1). */
FEINT_PURE double feint_random_uniform(uint64_t key, uint64_t counter)
{
    return ((double)(feint_random_key(key, counter) >> 12) + 0.5) / 4503599627370496.0;
}

/* Uniform in 0 .. bound - 1, for a bound far below 2^64. */
FEINT_PURE int64_t feint_random_below(uint64_t key, uint64_t counter, int64_t bound)
{
    return (int64_t)(feint_random_key(key, counter) % (uint64_t)bound);
}

/* 32 random bits in 32-bit arithmetic, which vectorises. The mixer is MurmurHash3's finaliser. */
FEINT_PURE uint32_t feint_random_lane(uint64_t key, uint32_t lane)
{
    uint32_t bits = ((uint32_t)key + lane * 0x9e3779b9U) ^ (uint32_t)(key >> 32);
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    return bits ^ (bits >> 16);
}

/* Dropout at `rate`, below 1, drops the elements whose lane is less than this. */
FEINT_PURE uint32_t feint_dropout_threshold(double rate)
{
    return (uint32_t)(rate * 4294967296.0);
}

#endif
