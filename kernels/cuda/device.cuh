/* What the kernels share: loops over a grid, and reductions in a fixed order. */
#ifndef CUDA_DEVICE_CUH
#define CUDA_DEVICE_CUH

#include <math.h>

#include "kernels.h"

#define ALL_LANES 0xffffffffU

#define AT(m, row, column) ((m).data[(row) * (m).stride + (column)])

/* The loops below give each index to one thread, team or block, however small the grid is. */
#define FOR_STRIDED(i, first, end, step) for (int64_t i = (first); i < (end); i += (step))

#ifndef FOR_ROWS /* chain.cu has its own */
#define FOR_ROWS(r, count)                                                                         \
    FOR_STRIDED (r, (blockIdx.x * blockDim.y + threadIdx.y), count, (gridDim.x * blockDim.y))
#endif
#define FOR_COLUMNS(c, count)                                                                      \
    FOR_STRIDED (c, (blockIdx.y * blockDim.x + threadIdx.x), count, (gridDim.y * blockDim.x))

/* A thread has few elements, so unrolling would only cost registers, and with them occupancy. */
#ifdef __CUDACC__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif
#define FOR_ELEMENTS(r, c, m)                                                                      \
    FOR_ROWS (r, (m).rows)                                                                         \
    ROLLED FOR_COLUMNS (c, (m).columns)

/* Goes on while any thread of the block has a column, so that all reach the barriers inside. */
#define FOR_COLUMNS_TOGETHER(c, count)                                                             \
    FOR_COLUMNS (c, ((count) + blockDim.x - 1) / blockDim.x * blockDim.x)

#define FOR_SEGMENTS(s, table) FOR_STRIDED (s, blockIdx.x, (table).rows, gridDim.x)

/* An element of a matrix whose one row, or one column, is repeated. */
DEVICE float repeated(matrix m, int64_t row, int64_t column)
{
    return AT(m, m.rows == 1 ? 0 : row, m.columns == 1 ? 0 : column);
}

/* The old value is not read unless it is added to: it may be NaN. */
DEVICE void store(float *to, float value, bool add)
{
    *to = add ? *to + value : value;
}

DEVICE void add_if_wanted(matrix gradient, int64_t row, int64_t column, float value)
{
    if (gradient.data)
        AT(gradient, row, column) += value;
}

DEVICE float sigmoid(float x)
{
    return 1 / (1 + expf(-x));
}

/* ---- Reductions. Every thread concerned must call, and gets the same result ---- */

DEVICE float warp_sum(float value)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

DEVICE float warp_max(float value)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

DEVICE float team_sum(float value)
{
    __shared__ float of_warp[MOST_THREADS / WARP];
    value = warp_sum(value);
    if (blockDim.x == WARP)
        return value;
    __syncthreads(); /* the last call's results have been read */
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    float total = 0;
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++)
        total += of_warp[warp];
    return total;
}

DEVICE float column_reduce(float value, bool greatest)
{
    __shared__ float of_thread[MOST_THREADS];
    __syncthreads(); /* the last call's results have been read */
    of_thread[threadIdx.y * blockDim.x + threadIdx.x] = value;
    __syncthreads();
    float result = of_thread[threadIdx.x];
    for (unsigned y = 1; y < blockDim.y; y++) {
        const float other = of_thread[y * blockDim.x + threadIdx.x];
        result = greatest ? fmaxf(result, other) : result + other;
    }
    return result;
}

DEVICE float column_sum(float value)
{
    return column_reduce(value, false);
}

DEVICE float column_max(float value)
{
    return column_reduce(value, true);
}

/* Whether this thread writes its column's result. */
DEVICE bool heads_column(int64_t column, int64_t columns)
{
    return threadIdx.y == 0 && column < columns;
}

#endif
