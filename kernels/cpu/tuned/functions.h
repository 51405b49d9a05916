/* Elementary functions of vectors, and the loops over a row that many kernels share. The functions
 * are good to a few units in the last place, and pass NaN on. */
#ifndef TUNED_FUNCTIONS_H
#define TUNED_FUNCTIONS_H

#include "cpu/tuned/vector.h"

/* exp(x) = power * (1 + excess). */
typedef struct split_exponential {
    vector power;
    vector excess;
} split_exponential;

/* For x from -88, where the power of two becomes 0, to 89, where it becomes infinite. */
INLINE split_exponential split_exp(vector x)
{
    /* Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits, with the bias. */
    const float rounder = 0x1.8p23F + 127, ln2_high = 0x1.62e4p-1F, ln2_low = 0x1.7f7d1cp-20F;
    const vector shifted = x * (float)M_LOG2E + rounder, whole = shifted - rounder;
    const vector r = x - whole * ln2_high - whole * ln2_low;
    vector series = r * (1.0F / 5040) + 1.0F / 720;
    series = series * r + 1.0F / 120;
    series = series * r + 1.0F / 24;
    series = series * r + 1.0F / 6;
    series = series * r + 1.0F / 2;
    return (split_exponential){(vector)((vector_bits)shifted << 23), series * (r * r) + r};
}

INLINE vector clamp(vector x, float least, float most)
{
    return lesser(splat(most), greater(splat(least), x));
}

INLINE vector exp_of(vector x)
{
    const split_exponential e = split_exp(clamp(x, -88, 89));
    return e.power * (1 + e.excess);
}

INLINE vector sigmoid_of(vector x)
{
    return 1 / (1 + exp_of(-x));
}

/* By way of exp(2x) - 1, which keeps small values exact. */
INLINE vector tanh_of(vector x)
{
    const split_exponential e = split_exp(clamp(x + x, -20, 20));
    const vector less_one = e.power * e.excess + (e.power - 1);
    return less_one / (less_one + 2);
}

/* The standard normal distribution at x. */
typedef struct normal {
    vector below;
    vector density;
} normal;

/* Abramowitz and Stegun's formula 26.2.17, whose absolute error is under 7.5e-8. */
INLINE normal normal_at(vector x)
{
    const vector density = exp_of(x * x * -0.5F) * (float)(M_2_SQRTPI * M_SQRT1_2 / 2);
    const vector t = 1 / (1 + greater(-x, x) * 0.2316419F);
    vector series = t * 1.330274429F - 1.821255978F;
    series = series * t + 1.781477937F;
    series = series * t - 0.356563782F;
    series = series * t + 0.319381530F;
    const vector tail = series * t * density;
    return (normal){choose(x < 0, tail, 1 - tail), density};
}

/* feint_random_lane, for the lanes from `first` on. */
INLINE vector_bits random_lanes(uint64_t key, int64_t first)
{
    vector_bits bits = (uint32_t)key + (lane_numbers() + (uint32_t)first) * 0x9e3779b9U;
    bits ^= (uint32_t)(key >> 32);
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    return bits ^ (bits >> 16);
}

/* ---- Rows of `width` floats ---- */

/* A piece of a row whose sums a kernel keeps in registers. */
enum { STRIP_VECTORS = 4, STRIP = STRIP_VECTORS * LANES };

INLINE void fill_row(float *to, int64_t width, float value)
{
    FOR_EACH_VECTOR (c, n, width)
        store(to + c, n, splat(value));
}

INLINE void copy_row(float *to, const float *from, int64_t width)
{
    FOR_EACH_VECTOR (c, n, width)
        store(to + c, n, load(from + c, n));
}

INLINE void add_scaled_row(float *to, const float *from, int64_t width, float scale)
{
    FOR_EACH_VECTOR (c, n, width)
        accumulate(to + c, n, load(from + c, n) * scale);
}

INLINE void add_row(float *to, const float *from, int64_t width)
{
    add_scaled_row(to, from, width, 1);
}

INLINE float dot_rows(const float *a, const float *b, int64_t width)
{
    vector even = {0}, odd = {0};
    for (; width >= 2 * LANES; width -= 2 * LANES, a += 2 * LANES, b += 2 * LANES) {
        even += load(a, LANES) * load(b, LANES);
        odd += load(a + LANES, LANES) * load(b + LANES, LANES);
    }
    FOR_EACH_VECTOR (c, n, width)
        even += load(a + c, n) * load(b + c, n);
    return sum_of_lanes(even + odd);
}

enum { DOTS = 4 };

/* The dot products of one row with 1 to DOTS others, which lie `stride` apart, in the first lanes.
 * No product's bits depend on the others. */
INLINE vector dot_many_rows(const float *one, const float *others, int64_t stride, int64_t count,
                            int64_t width)
{
    vector sums[DOTS] = {{0}};
    FOR_EACH_VECTOR (c, n, width) {
        const vector x = load(one + c, n);
        UNROLLED
        for (int i = 0; i < DOTS; i++)
            sums[i] += x * load(others + (i < count ? i : 0) * stride + c, n);
    }
    return sums_of_lanes(sums);
}

/* NaN is passed over. */
INLINE float greatest_in_row(const float *row, int64_t width)
{
    vector greatest = splat(-INFINITY);
    FOR_EACH_VECTOR (c, n, width)
        greatest = greater(pad(load(row + c, n), n, -INFINITY), greatest);
    return greatest_lane(greatest);
}

/* Turns `row` times `scale` into its softmax, and returns the log-sum-exp. `masks` are 0, or minus
 * infinity for elements to leave out; if all are, it gives zeros. `row` is written in whole
 * vectors. */
INLINE float masked_softmax(float *row, const float *masks, int64_t width, float scale)
{
    vector greatest = splat(-INFINITY), sums = {0};
    FOR_EACH_VECTOR (k, n, width) {
        const vector mask = pad(load(masks + k, n), n, -INFINITY);
        const vector score = choose(mask < 0, mask, load(row + k, n) * scale);
        store(row + k, LANES, score);
        greatest = greater(score, greatest);
    }
    const float peak = greatest_lane(greatest), shift = peak == -INFINITY ? 0 : peak;
    FOR_EACH_VECTOR (k, n, width) {
        const vector weight = exp_of(load(row + k, LANES) - shift);
        store(row + k, LANES, weight);
        sums += weight;
    }
    const float sum = sum_of_lanes(sums), divisor = sum == 0 ? 1 : sum;
    FOR_EACH_VECTOR (k, n, width)
        store(row + k, LANES, load(row + k, LANES) / divisor);
    return shift + logf(divisor);
}

/* Its two terms, since their sum loses the small loss of a confident prediction. */
typedef struct log_total {
    float greatest;
    float rest;
} log_total;

/* The log-sum-exp of a row. */
INLINE log_total log_total_of_row(const float *row, int64_t width)
{
    const float greatest = greatest_in_row(row, width);
    vector sum = {0};
    FOR_EACH_VECTOR (c, n, width)
        sum += pad(exp_of(load(row + c, n) - greatest), n, 0);
    return (log_total){greatest, logf(sum_of_lanes(sum))};
}

#endif
