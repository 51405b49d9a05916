/* Kernels over the segments of a packed tensor, and attention with one query for each segment. */
#include "device.cuh"

/* ---- By column ---- */

#define FOR_SEGMENT_COLUMNS(s, c, table, count)                                                    \
    FOR_SEGMENTS (s, table)                                                                        \
        FOR_COLUMNS_TOGETHER (c, count)

/* The rows of one segment, shared among the threads of a column. */
typedef struct span {
    int64_t first;
    int64_t end;
} span;

#define FOR_SPAN(e, rows) FOR_STRIDED (e, (rows).first + threadIdx.y, (rows).end, blockDim.y)

/* It is empty for a thread that is beyond the last column. */
DEVICE span span_of(feint_segment segment, int64_t column, int64_t columns)
{
    const span rows = {segment.first, segment.first + (column < columns ? segment.count : 0)};
    return rows;
}

DEVICE float sum_of(matrix x, span rows, int64_t c)
{
    float sum = 0;
    FOR_SPAN (e, rows)
        sum += AT(x, e, c);
    return column_sum(sum);
}

/* Of the entries that `mask` keeps, or of all if it is NULL: the greatest, and the sum of their
 * exp(x - peak). That sum is 0 only if there are none. */
DEVICE float mass_of(matrix x, span rows, int64_t c, const float *mask, float *peak)
{
    float greatest = -INFINITY, sum = 0;
    FOR_SPAN (e, rows)
        if (!mask || mask[e] != 0)
            greatest = fmaxf(greatest, AT(x, e, c));
    *peak = column_max(greatest);
    FOR_SPAN (e, rows)
        if (!mask || mask[e] != 0)
            sum += expf(AT(x, e, c) - *peak);
    return column_sum(sum);
}

KERNEL segment_sum_kernel(const operands call)
{
    const matrix x = call.in[0];
    FOR_SEGMENT_COLUMNS (s, c, call.in[1], x.columns) {
        const float sum = sum_of(x, span_of(call.in[1].segments[s], c, x.columns), c);
        if (heads_column(c, x.columns))
            AT(call.out[0], s, c) = sum;
    }
}

KERNEL segment_sum_backward_kernel(const operands call)
{
    const matrix gradient = call.in_gradient[0];
    FOR_SEGMENT_COLUMNS (s, c, call.in[1], gradient.columns) {
        const span rows = span_of(call.in[1].segments[s], c, gradient.columns);
        FOR_SPAN (e, rows)
            AT(gradient, e, c) += AT(call.out_gradient, s, c);
    }
}

KERNEL segment_log_softmax_kernel(const operands call)
{
    const matrix x = call.in[0];
    FOR_SEGMENT_COLUMNS (s, c, call.in[1], x.columns) {
        const span rows = span_of(call.in[1].segments[s], c, x.columns);
        float peak;
        const float log_mass = logf(mass_of(x, rows, c, NULL, &peak));
        FOR_SPAN (e, rows)
            AT(call.out[0], e, c) = AT(x, e, c) - peak - log_mass;
    }
}

KERNEL segment_log_softmax_backward_kernel(const operands call)
{
    const matrix y = call.out[0];
    FOR_SEGMENT_COLUMNS (s, c, call.in[1], y.columns) {
        const span rows = span_of(call.in[1].segments[s], c, y.columns);
        const float total = sum_of(call.out_gradient, rows, c);
        FOR_SPAN (e, rows)
            AT(call.in_gradient[0], e, c) +=
                AT(call.out_gradient, e, c) - expf(AT(y, e, c)) * total;
    }
}

KERNEL segment_log_sum_exp_kernel(const operands call)
{
    const matrix x = call.in[0];
    FOR_SEGMENT_COLUMNS (s, c, call.in[1], x.columns) {
        const span rows = span_of(call.in[1].segments[s], c, x.columns);
        float peak;
        const float mass = mass_of(x, rows, c, call.in[2].data, &peak);
        if (heads_column(c, x.columns))
            AT(call.out[0], s, c) = mass == 0 ? 0 : peak + logf(mass);
    }
}

KERNEL segment_log_sum_exp_backward_kernel(const operands call)
{
    const matrix x = call.in[0];
    const float *mask = call.in[2].data;
    FOR_SEGMENT_COLUMNS (s, c, call.in[1], x.columns) {
        const span rows = span_of(call.in[1].segments[s], c, x.columns);
        float peak; /* out0 cannot stand in: beside FEINT_LOG_ZERO, the mass has rounded away */
        const float mass = mass_of(x, rows, c, mask, &peak);
        FOR_SPAN (e, rows)
            if (mask[e] != 0)
                AT(call.in_gradient[0], e, c) +=
                    AT(call.out_gradient, s, c) * expf(AT(x, e, c) - peak) / mass;
    }
}

KERNEL additive_scores_backward_kernel(const operands call)
{
    const matrix queries = call.in[0], keys = call.in[1], v_shares = call.scratch[0];
    FOR_SEGMENT_COLUMNS (s, c, call.in[2], queries.columns) {
        const feint_segment segment = call.in[2].segments[s];
        const span rows = span_of(segment, c, queries.columns);
        float for_query = 0, for_v = 0;
        FOR_SPAN (e, rows) {
            const int64_t key = segment.key + e - segment.first;
            const float g = call.out_gradient.data[e];
            const float energy = tanhf(AT(queries, s, c) + AT(keys, key, c));
            const float change = g * call.in[3].data[c] * (1 - energy * energy);
            add_if_wanted(call.in_gradient[1], key, c, change);
            for_query += change;
            for_v += g * energy;
        }
        for_query = column_sum(for_query);
        for_v = column_sum(for_v);
        if (heads_column(c, queries.columns)) {
            add_if_wanted(call.in_gradient[0], s, c, for_query);
            if (v_shares.data)
                AT(v_shares, s, c) = for_v;
        }
    }
}

/* ---- By entry ---- */

#define FOR_WARPS(i, count)                                                                        \
    FOR_STRIDED (i, (blockIdx.y * blockDim.y + threadIdx.y), count, (gridDim.y * blockDim.y))
#define FOR_HEAD(c, head, width)                                                                   \
    FOR_STRIDED (c, (head) * (width) + threadIdx.x, ((head) + 1) * (width), WARP)

KERNEL dot_scores_kernel(const operands call)
{
    const int64_t heads = call.out[0].columns, width = call.in[0].columns / heads;
    FOR_SEGMENTS (s, call.in[2]) {
        const feint_segment segment = call.in[2].segments[s];
        FOR_WARPS (i, segment.count * heads) {
            const int64_t k = i / heads, head = i % heads;
            float sum = 0;
            FOR_HEAD (c, head, width)
                sum += AT(call.in[0], s, c) * AT(call.in[1], segment.key + k, c);
            sum = (float)call.real[0] * warp_sum(sum);
            if (threadIdx.x == 0)
                store(&AT(call.out[0], segment.first + k, head), sum, call.add);
        }
    }
}

KERNEL additive_scores_kernel(const operands call)
{
    const float *v = call.in[3].data;
    FOR_SEGMENTS (s, call.in[2]) {
        const feint_segment segment = call.in[2].segments[s];
        FOR_WARPS (k, segment.count) {
            float sum = 0;
            FOR_HEAD (c, 0, call.in[0].columns)
                sum += v[c] * tanhf(AT(call.in[0], s, c) + AT(call.in[1], segment.key + k, c));
            sum = warp_sum(sum);
            if (threadIdx.x == 0)
                call.out[0].data[segment.first + k] = sum;
        }
    }
}

KERNEL spread_kernel(const operands call)
{
    const int64_t heads = call.in[0].columns, width = call.in[1].columns / heads;
    FOR_SEGMENTS (s, call.in[2]) {
        const feint_segment segment = call.in[2].segments[s];
        FOR_WARPS (i, segment.count * heads) {
            const int64_t k = i / heads, head = i % heads;
            const float weight = (float)call.real[0] * AT(call.in[0], segment.first + k, head);
            FOR_HEAD (c, head, width)
                AT(call.out[0], segment.key + k, c) += weight * AT(call.in[1], s, c);
        }
    }
}

/* ---- By element ---- */

KERNEL attend_kernel(const operands call)
{
    const matrix weights = call.in[0], values = call.in[1];
    const int64_t width = values.columns / weights.columns;
    FOR_ROWS (s, call.out[0].rows) {
        const feint_segment segment = call.in[2].segments[s];
        FOR_COLUMNS (c, values.columns) {
            const int64_t head = c / width;
            float sum = 0;
            for (int64_t k = 0; k < segment.count; k++)
                sum += AT(weights, segment.first + k, head) * AT(values, segment.key + k, c);
            store(&AT(call.out[0], s, c), (float)call.real[0] * sum, call.add);
        }
    }
}
