/* Vector code computes the softmax weights and their sum for each block of the vocabulary. The draw
 * then scans the blocks' sums, and the weights of one block. */
#include "draw.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BLOCK = 128 };

static int64_t blocks_in(int64_t vocabulary)
{
    return (vocabulary + BLOCK - 1) / BLOCK;
}

int64_t draw_scratch_size(int64_t vocabulary)
{
    return blocks_in(vocabulary) * (BLOCK + 1);
}

/* 2^x for x <= 0, with a relative error of 4e-6; 0 for NaN and below -126. */
static inline float power_of_two(float x)
{
    const float bounded = x > -127.0F ? x : -127.0F;
    const int32_t exponent = (int32_t)(bounded + 127.5F); /* rounded, with a float's bias */
    const float y = (bounded - (float)(exponent - 127)) * (float)M_LN2;
    const float series =
        1 + y * (1 + y * (1.0F / 2 + y * (1.0F / 6 + y * (1.0F / 24 + y * (1.0F / 120)))));
    const union {
        int32_t bits;
        float value;
    } scale = {.bits = exponent << 23};
    return series * scale.value;
}

/* Ignores NaN. */
static float greatest_of(const float *values, int64_t blocks)
{
    float lanes[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        lanes[i] = -INFINITY;
    for (int64_t block = 0; block < blocks; block++) {
        const float *next = values + block * BLOCK;
#pragma omp simd
        for (int i = 0; i < BLOCK; i++)
            lanes[i] = next[i] > lanes[i] ? next[i] : lanes[i];
    }
    float greatest = -INFINITY;
    for (int i = 0; i < BLOCK; i++)
        greatest = lanes[i] > greatest ? lanes[i] : greatest;
    return greatest;
}

/* Turns a block of logits into weights, and gives their sum. */
static float softmax_weights(float *values, float greatest, float scale)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < BLOCK; i++) {
        values[i] = power_of_two((values[i] - greatest) * scale);
        sum += values[i];
    }
    return sum;
}

/* The index at which the running sum of the weights passes `*left`, from which the earlier weights
 * are subtracted. If rounding keeps the sum below it, the last index with any weight. */
static int64_t find_by_weight(const float *weights, int64_t count, double *left)
{
    int64_t last = -1;
    for (int64_t i = 0; i < count; i++) {
        if (*left < weights[i])
            return i;
        *left -= weights[i];
        last = weights[i] > 0 ? i : last;
    }
    *left = INFINITY;
    return last;
}

int64_t draw_word(const float *logits, int64_t vocabulary, int64_t banned, double temperature,
                  double uniform, float *scratch)
{
    const int64_t blocks = blocks_in(vocabulary);
    float *weights = scratch, *sums = scratch + blocks * BLOCK;
    memcpy(weights, logits, (size_t)vocabulary * sizeof *weights);
    for (int64_t i = vocabulary; i < blocks * BLOCK; i++)
        weights[i] = -INFINITY;
    if (banned >= 0 && banned < vocabulary)
        weights[banned] = -INFINITY;

    const float greatest = greatest_of(weights, blocks);
    const float scale = (float)fmin(M_LOG2E / temperature, FLT_MAX);
    double total = 0;
    for (int64_t block = 0; block < blocks; block++) {
        sums[block] = softmax_weights(weights + block * BLOCK, greatest, scale);
        total += sums[block];
    }
    if (!(total > 0) || isinf(total))
        return -1;

    double left = uniform * total;
    const int64_t first = find_by_weight(sums, blocks, &left) * BLOCK;
    return first + find_by_weight(weights + first, BLOCK, &left);
}
