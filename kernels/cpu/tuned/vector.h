/* A vector of floats, as wide as the instruction set that the file is compiled for. Arithmetic and
 * comparisons use the C operators; this header has the little that those cannot say. */
#ifndef TUNED_VECTOR_H
#define TUNED_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(WITH_AVX512)
#include <immintrin.h>
enum { LANES = 16 };
#define NATIVE(operation) _mm512_##operation##_ps
#elif defined(WITH_AVX2)
#include <immintrin.h>
enum { LANES = 8 };
#define NATIVE(operation) _mm256_##operation##_ps
#else
enum { LANES = 4 };
#endif

#ifdef SANITIZED /* instrumenting every unrolled copy would take minutes */
#define INLINE static inline
#define UNROLLED
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t vector_bits __attribute__((vector_size(sizeof(vector))));
typedef int32_t vector_mask __attribute__((vector_size(sizeof(vector)))); /* of a comparison */

INLINE vector splat(float x)
{
    return x - (vector){0};
}

INLINE vector_bits lane_numbers(void)
{
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vector_bits result;
    memcpy(&result, numbers, sizeof result);
    return result;
}

INLINE vector_mask first_lanes(int64_t count)
{
    return (vector_mask)lane_numbers() < (int32_t)(count < LANES ? count : LANES);
}

INLINE vector choose(vector_mask where, vector yes, vector no)
{
    return (vector)((where & (vector_mask)yes) | (~where & (vector_mask)no));
}

/* ---- Memory. `count` is how many floats remain, at least 1; lanes beyond it read as 0 ---- */

INLINE vector load(const float *from, int64_t count)
{
    vector x = {0};
    if (__builtin_expect(count >= LANES, 1)) {
        memcpy(&x, from, sizeof x);
        return x;
    }
#if defined(WITH_AVX512)
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#elif defined(WITH_AVX2)
    return _mm256_maskload_ps(from, (__m256i)first_lanes(count));
#else
    return (vector){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
#endif
}

INLINE void store(float *to, int64_t count, vector x)
{
    typedef vector unaligned __attribute__((aligned(sizeof(float))));
    if (__builtin_expect(count >= LANES, 1)) {
        *(unaligned *)to = x;
        return;
    }
#if defined(WITH_AVX512)
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), x);
#elif defined(WITH_AVX2)
    _mm256_maskstore_ps(to, (__m256i)first_lanes(count), x);
#else
    for (int64_t i = 0; i < count; i++)
        to[i] = x[i];
#endif
}

INLINE void accumulate(float *to, int64_t count, vector x)
{
    store(to, count, load(to, count) + x);
}

/* `x` in the first `count` lanes, and `rest` in the others. */
INLINE vector pad(vector x, int64_t count, float rest)
{
    return count >= LANES ? x : choose(first_lanes(count), x, splat(rest));
}

/* Steps `at` over `width` floats a vector at a time, with `count` of them remaining. */
#define FOR_EACH_VECTOR(at, count, width)                                                          \
    for (int64_t(at) = 0, (count) = (width); (count) > 0; (at) += LANES, (count) -= LANES)

/* ---- Lane by lane. If either side is NaN, `greater` and `lesser` give their second ---- */

INLINE vector greater(vector a, vector b)
{
#ifdef NATIVE
    return NATIVE(max)(a, b);
#else
    return choose(a > b, a, b);
#endif
}

INLINE vector lesser(vector a, vector b)
{
#ifdef NATIVE
    return NATIVE(min)(a, b);
#else
    return choose(a < b, a, b);
#endif
}

INLINE vector square_root(vector x)
{
#ifdef NATIVE
    return NATIVE(sqrt)(x);
#else
    return (vector){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
#endif
}

/* ---- Across lanes ---- */

#if defined(WITH_AVX512)
#define EACH_LANE(f, d)                                                                            \
    f(0, d), f(1, d), f(2, d), f(3, d), f(4, d), f(5, d), f(6, d), f(7, d), f(8, d), f(9, d),      \
        f(10, d), f(11, d), f(12, d), f(13, d), f(14, d), f(15, d)
#elif defined(WITH_AVX2)
#define EACH_LANE(f, d) f(0, d), f(1, d), f(2, d), f(3, d), f(4, d), f(5, d), f(6, d), f(7, d)
#else
#define EACH_LANE(f, d) f(0, d), f(1, d), f(2, d), f(3, d)
#endif

/* Lanes of `a` are numbered from 0, and those of `b` from LANES; `f` gives each lane's source. */
#ifdef __clang__
#define SHUFFLE(a, b, f, d) __builtin_shufflevector(a, b, EACH_LANE(f, d))
#else
#define SHUFFLE(a, b, f, d) __builtin_shuffle(a, b, (vector_mask){EACH_LANE(f, d)})
#endif
#define ZIPPED(lane, from) ((from) + (lane) / 2 + (lane) % 2 * LANES)
#define ZIPPED_IN_FOURS(lane, from) ((lane) / 4 * 4 + ZIPPED((lane) % 4, from))
#define PARTNER(lane, distance) ((lane) ^ (distance) % LANES)

/* The lanes of the first halves of a and b by turns, and of the second halves. */
INLINE vector zip_low(vector a, vector b)
{
    return SHUFFLE(a, b, ZIPPED, 0);
}

INLINE vector zip_high(vector a, vector b)
{
    return SHUFFLE(a, b, ZIPPED, LANES / 2);
}

/* The same within each group of four lanes, which is cheaper in AVX2. */
INLINE vector zip_low_in_fours(vector a, vector b)
{
    return SHUFFLE(a, b, ZIPPED_IN_FOURS, 0);
}

INLINE vector zip_high_in_fours(vector a, vector b)
{
    return SHUFFLE(a, b, ZIPPED_IN_FOURS, 2);
}

/* Each group of four lanes becomes the sum of all groups. */
INLINE vector sum_of_fours(vector x)
{
    if (LANES > 8)
        x += SHUFFLE(x, x, PARTNER, 8);
    if (LANES > 4)
        x += SHUFFLE(x, x, PARTNER, 4);
    return x;
}

INLINE float sum_of_lanes(vector x)
{
    x = sum_of_fours(x);
    x += SHUFFLE(x, x, PARTNER, 2);
    return x[0] + x[1];
}

/* The sums of four vectors' lanes, in the first four lanes. */
INLINE vector sums_of_lanes(const vector x[4])
{
    const vector even = zip_low_in_fours(x[0], x[2]) + zip_high_in_fours(x[0], x[2]);
    const vector odd = zip_low_in_fours(x[1], x[3]) + zip_high_in_fours(x[1], x[3]);
    return sum_of_fours(zip_low_in_fours(even, odd) + zip_high_in_fours(even, odd));
}

INLINE float greatest_lane(vector x)
{
    UNROLLED
    for (int width = LANES; width > 1; width /= 2)
        x = greater(zip_low(x, x), zip_high(x, x));
    return x[0];
}

INLINE bool any_exceeds(vector x, float bound)
{
#if defined(WITH_AVX512)
    return _mm512_cmp_ps_mask(x, splat(bound), _CMP_GT_OQ) != 0;
#elif defined(WITH_AVX2)
    return _mm256_movemask_ps((vector)(x > bound)) != 0;
#else
    const vector_mask above = x > bound;
    return (above[0] | above[1] | above[2] | above[3]) != 0;
#endif
}

#ifdef WITH_AVX2
/* Crossing a vector's middle is slow here, so each quarter is transposed where it lies, and then
 * two of them change places. */
INLINE void transpose(vector rows[LANES])
{
    vector quarters[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i += 4) {
        const vector even[] = {zip_low_in_fours(rows[i], rows[i + 2]),
                               zip_high_in_fours(rows[i], rows[i + 2])};
        const vector odd[] = {zip_low_in_fours(rows[i + 1], rows[i + 3]),
                              zip_high_in_fours(rows[i + 1], rows[i + 3])};
        UNROLLED
        for (int half = 0; half < 2; half++) {
            quarters[i + 2 * half] = zip_low_in_fours(even[half], odd[half]);
            quarters[i + 2 * half + 1] = zip_high_in_fours(even[half], odd[half]);
        }
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x31);
    }
}
#else
/* Each round of zips moves one bit of a row's number into the lane's. */
INLINE void transpose(vector rows[LANES])
{
    UNROLLED
    for (int width = LANES; width > 1; width /= 2) {
        vector zipped[LANES];
        UNROLLED
        for (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = zip_low(rows[i], rows[i + LANES / 2]);
            zipped[2 * i + 1] = zip_high(rows[i], rows[i + LANES / 2]);
        }
        UNROLLED
        for (int i = 0; i < LANES; i++)
            rows[i] = zipped[i];
    }
}
#endif

#endif
