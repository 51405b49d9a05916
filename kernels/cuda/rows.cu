/* Kernels that reduce along rows, or down columns. */
#include "device.cuh"

DEVICE float term(const operands *call, int64_t r, int64_t c)
{
    const float x = AT(call->in[0], r, c);
    return call->in[1].data ? x * AT(call->in[1], r, c) : x;
}

KERNEL sum_across_kernel(const operands call)
{
    FOR_ROWS (r, call.in[0].rows) {
        float sum = 0;
        FOR_COLUMNS (c, call.in[0].columns)
            sum += term(&call, r, c);
        sum = team_sum(sum);
        if (threadIdx.x == 0)
            store(&AT(call.out[0], r, blockIdx.y), sum, call.add);
    }
}

/* Writes this block's share of a column's sum. */
DEVICE void finish_column(const operands *call, int64_t c, float sum)
{
    sum = column_sum(sum);
    if (heads_column(c, call->out[0].columns))
        store(&AT(call->out[0], blockIdx.x, c), sum, call->add);
}

KERNEL sum_down_kernel(const operands call)
{
    FOR_COLUMNS_TOGETHER (c, call.in[0].columns) {
        float sum = 0;
        if (c < call.in[0].columns)
            FOR_ROWS (r, call.in[0].rows)
                sum += term(&call, r, c);
        finish_column(&call, c, sum);
    }
}

/* ---- The greatest and the least ---- */

/* A value and its column as one number, which is higher for a greater value and then for a column
 * further left. NaN ranks lowest. */
typedef unsigned long long sort_key;
#define ABOVE_ALL (~0ULL)

DEVICE sort_key sort_key_of(float value, int64_t column)
{
    const uint32_t bits = value == 0 ? 0 : __float_as_uint(value);
    const uint32_t ordered = isnan(value) ? 0 : bits >> 31 ? ~bits : bits | 0x80000000U;
    return (sort_key)ordered << 32 | (uint32_t)~column;
}

DEVICE int64_t column_of(sort_key place)
{
    return (uint32_t)~place;
}

DEVICE sort_key higher(sort_key a, sort_key b)
{
    return a > b ? a : b;
}

/* The team finds the highest key below `limit` in row r of sign * x. */
DEVICE sort_key highest(matrix x, int64_t r, float sign, sort_key limit)
{
    __shared__ sort_key of_warp[MOST_THREADS / WARP];
    sort_key best = 0;
    FOR_COLUMNS (c, x.columns) {
        const sort_key place = sort_key_of(sign * AT(x, r, c), c);
        best = place < limit ? higher(best, place) : best;
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        best = higher(best, __shfl_xor_sync(ALL_LANES, best, distance));
    if (blockDim.x == WARP)
        return best;
    __syncthreads(); /* the last call's results have been read */
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = best;
    __syncthreads();
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++)
        best = higher(best, of_warp[warp]);
    return best;
}

/* The log of the sum of exp(x - peak) over row r. */
DEVICE float log_mass(matrix x, int64_t r, float peak)
{
    float sum = 0;
    FOR_COLUMNS (c, x.columns)
        sum += expf(AT(x, r, c) - peak);
    return logf(team_sum(sum));
}

KERNEL top_kernel(const operands call)
{
    const matrix x = call.in[0], columns = call.out[0], log_chances = call.out[1];
    FOR_ROWS (r, x.rows) {
        sort_key place = highest(x, r, 1, ABOVE_ALL);
        const float peak = AT(x, r, column_of(place));
        const float mass = log_chances.data ? log_mass(x, r, peak) : 0;
        for (int64_t k = 0; k < columns.columns; k++) {
            if (k > 0)
                place = highest(x, r, 1, place);
            if (threadIdx.x > 0)
                continue;
            columns.integers[r * columns.stride + k] = column_of(place);
            if (log_chances.data)
                AT(log_chances, r, k) = AT(x, r, column_of(place)) - peak - mass;
        }
    }
}

KERNEL row_min_kernel(const operands call)
{
    FOR_ROWS (r, call.in[0].rows) {
        const int64_t least = column_of(highest(call.in[0], r, -1, ABOVE_ALL));
        if (threadIdx.x == 0)
            call.out[0].data[r] = AT(call.in[0], r, least);
    }
}

KERNEL row_min_backward_kernel(const operands call)
{
    FOR_ROWS (r, call.in[0].rows) {
        const int64_t least = column_of(highest(call.in[0], r, -1, ABOVE_ALL));
        if (threadIdx.x == 0)
            AT(call.in_gradient[0], r, least) += call.out_gradient.data[r];
    }
}

/* real0 is the label smoothing. */
KERNEL cross_entropy_kernel(const operands call)
{
    const matrix logits = call.in[0];
    const float smoothing = (float)call.real[0];
    FOR_ROWS (r, logits.rows) {
        const float peak = AT(logits, r, column_of(highest(logits, r, 1, ABOVE_ALL)));
        float mass = 0, below_peak = 0;
        FOR_COLUMNS (c, logits.columns) {
            mass += expf(AT(logits, r, c) - peak);
            below_peak += peak - AT(logits, r, c);
        }
        mass = logf(team_sum(mass));
        below_peak = smoothing > 0 ? team_sum(below_peak) / (float)logits.columns : 0;
        if (threadIdx.x == 0) {
            const float target = peak - AT(logits, r, call.in[1].integers[r]);
            call.out[0].data[r] = (1 - smoothing) * target + smoothing * below_peak + mass;
            call.out[1].data[r] = peak + mass;
        }
    }
}

/* ---- Layer normalisation ---- */

DEVICE float with_residual(const operands *call, int64_t r, int64_t c)
{
    return AT(call->in[0], r, c) + (call->in[1].data ? AT(call->in[1], r, c) : 0);
}

DEVICE float normalised(const operands *call, int64_t r, int64_t c)
{
    return (with_residual(call, r, c) - AT(call->out[1], r, 0)) * AT(call->out[1], r, 1);
}

KERNEL layer_norm_kernel(const operands call)
{
    const int64_t columns = call.in[0].columns;
    const float *gain = call.in[2].data, *bias = call.in[3].data;
    FOR_ROWS (r, call.in[0].rows) {
        float sum = 0, squares = 0;
        FOR_COLUMNS (c, columns)
            sum += with_residual(&call, r, c);
        const float mean = team_sum(sum) / (float)columns;
        FOR_COLUMNS (c, columns) {
            const float deviation = with_residual(&call, r, c) - mean;
            squares += deviation * deviation;
        }
        const float scale = 1 / sqrtf(team_sum(squares) / (float)columns + (float)call.real[0]);
        FOR_COLUMNS (c, columns)
            AT(call.out[0], r, c) = (with_residual(&call, r, c) - mean) * scale * gain[c] + bias[c];
        if (threadIdx.x == 0) {
            AT(call.out[1], r, 0) = mean;
            AT(call.out[1], r, 1) = scale;
        }
    }
}

KERNEL layer_norm_backward_kernel(const operands call)
{
    const int64_t columns = call.in[0].columns;
    const float *gain = call.in[2].data;
    FOR_ROWS (r, call.in[0].rows) {
        float shift = 0, stretch = 0;
        FOR_COLUMNS (c, columns) {
            const float g = AT(call.out_gradient, r, c) * gain[c];
            shift += g;
            stretch += g * normalised(&call, r, c);
        }
        shift = team_sum(shift) / (float)columns;
        stretch = team_sum(stretch) / (float)columns;
        FOR_COLUMNS (c, columns) {
            const float g = AT(call.out_gradient, r, c) * gain[c];
            const float change =
                (g - shift - stretch * normalised(&call, r, c)) * AT(call.out[1], r, 1);
            add_if_wanted(call.in_gradient[0], r, c, change);
            add_if_wanted(call.in_gradient[1], r, c, change);
        }
    }
}

KERNEL layer_norm_gain_kernel(const operands call)
{
    FOR_COLUMNS_TOGETHER (c, call.in[0].columns) {
        float sum = 0;
        if (c < call.in[0].columns)
            FOR_ROWS (r, call.in[0].rows)
                sum += AT(call.out_gradient, r, c) * normalised(&call, r, c);
        finish_column(&call, c, sum);
    }
}

/* ---- RMS normalisation ---- */

KERNEL rms_norm_kernel(const operands call)
{
    const matrix x = call.in[0];
    FOR_ROWS (r, x.rows) {
        float squares = 0;
        FOR_COLUMNS (c, x.columns)
            squares += AT(x, r, c) * AT(x, r, c);
        const float scale = 1 / sqrtf(team_sum(squares) / (float)x.columns + (float)call.real[0]);
        FOR_COLUMNS (c, x.columns)
            AT(call.out[0], r, c) = AT(x, r, c) * scale * call.in[1].data[c];
        if (threadIdx.x == 0)
            call.out[1].data[r] = scale;
    }
}

KERNEL rms_norm_backward_kernel(const operands call)
{
    const matrix x = call.in[0], dy = call.out_gradient;
    FOR_ROWS (r, x.rows) {
        const float scale = call.out[1].data[r];
        float stretch = 0;
        FOR_COLUMNS (c, x.columns)
            stretch += AT(dy, r, c) * AT(call.out[0], r, c);
        stretch = team_sum(stretch) / (float)x.columns;
        FOR_COLUMNS (c, x.columns)
            AT(call.in_gradient[0], r, c) +=
                (AT(dy, r, c) * call.in[1].data[c] - stretch * AT(x, r, c) * scale) * scale;
    }
}

KERNEL rms_norm_gain_kernel(const operands call)
{
    FOR_COLUMNS_TOGETHER (c, call.in[0].columns) {
        float sum = 0;
        if (c < call.in[0].columns)
            FOR_ROWS (r, call.in[0].rows)
                sum += AT(call.out_gradient, r, c) * AT(call.in[0], r, c) * call.out[1].data[r];
        finish_column(&call, c, sum);
    }
}
