#include "launch.h"

enum {
    BLOCK_THREADS = 256,
    BLOCK_WARPS = BLOCK_THREADS / WARP,
    WIDEST_WARP_ROW = 256, /* columns; a wider row gets a whole block */
    COLUMNS_PER_THREAD = 4,
};

unsigned threads_for(int64_t count, unsigned most)
{
    unsigned threads = 1;
    while (threads < count && threads < most)
        threads *= 2;
    return threads;
}

/* A grid of x by y blocks, or of fewer if that is more than the device needs. */
static layout capped(const gpu *self, int64_t x, int64_t y, unsigned width, unsigned height)
{
    const int64_t across = least(y, self->most_blocks);
    const int64_t down = across > 0 ? least(x, self->most_blocks / across) : 0;
    return (layout){.grid = {(unsigned)down, (unsigned)across, 1},
                    .block = {width, height, 1},
                    .blocks_down = x,
                    .blocks_across = y};
}

layout by_element(const gpu *self, matrix x)
{
    const unsigned width = threads_for(x.columns, BLOCK_THREADS);
    const unsigned height = threads_for(x.rows, BLOCK_THREADS / width);
    return capped(self, groups_of(height, x.rows), groups_of(width, x.columns), width, height);
}

layout by_warp(const gpu *self, matrix x, int64_t span)
{
    const unsigned height = threads_for(x.rows, BLOCK_WARPS);
    return capped(self, groups_of(height, x.rows), groups_of(span, x.columns), WARP, height);
}

layout by_row(const gpu *self, matrix x)
{
    if (x.columns <= WIDEST_WARP_ROW)
        return by_warp(self, (matrix){.rows = x.rows, .columns = 1}, 1);
    return capped(self, x.rows, 1, threads_for(x.columns / COLUMNS_PER_THREAD, MOST_THREADS), 1);
}

layout by_column(const gpu *self, int64_t parts, int64_t columns)
{
    const unsigned width = threads_for(columns, WARP);
    return capped(self, parts, groups_of(width, columns), width,
                  (unsigned)least(WARP, MOST_THREADS / width));
}

layout by_segment_column(const gpu *self, const feint_view *segments, int64_t columns)
{
    layout shape = by_column(self, segments->rows, columns);
    shape.segments = segments;
    return shape;
}

layout by_entry(const gpu *self, const feint_view *segments, int64_t heads)
{
    const int64_t warps = longest_segment(segments) * heads;
    const unsigned height = threads_for(warps, BLOCK_WARPS);
    layout shape = capped(self, segments->rows, groups_of(height, warps), WARP, height);
    shape.segments = segments;
    return shape;
}

layout by_segment(const gpu *self, const feint_view *segments, int64_t threads)
{
    return capped(self, segments->rows, 1, threads_for(threads, MOST_THREADS), 1);
}

int64_t longest_segment(const feint_view *segments)
{
    const feint_segment *table = (const feint_segment *)segments->host;
    int64_t longest = 0;
    for (int64_t s = 0; s < segments->rows; s++)
        longest = table[s].count > longest ? table[s].count : longest;
    return longest;
}

matrix matrix_of(const feint_view *view)
{
    if (!view)
        return (matrix){0};
    return (matrix){
        .data = view->data, .rows = view->rows, .columns = view->columns, .stride = view->stride};
}

operands operands_of(const feint_call *call)
{
    operands result = {.out_gradient = matrix_of(call->out_gradient)};
    for (int i = 0; i < FEINT_MOST_INPUTS; i++) {
        result.in[i] = matrix_of(call->in[i]);
        result.in_gradient[i] = matrix_of(call->in_gradient[i]);
    }
    for (int i = 0; i < FEINT_MOST_OUTPUTS; i++)
        result.out[i] = matrix_of(call->out[i]);
    for (int i = 0; i < FEINT_MOST_SCALARS; i++) {
        result.integer[i] = call->integer[i];
        result.real[i] = call->real[i];
    }
    return result;
}

const void *kernel_handle(kernel *function)
{
    const union {
        kernel *function;
        const void *address;
    } handle = {function};
    return handle.address;
}

feint_status launch_now(gpu *self, const void *handle, dim3 grid, dim3 block, const void *argument)
{
    void *arguments[] = {(void *)argument};
    FEINT_TRY(make_current(self));
    return check(self, cudaLaunchKernel(handle, grid, block, arguments, 0, self->queue.stream),
                 "launch a kernel");
}

feint_status launch(gpu *self, kernel *function, layout shape, const operands *call)
{
    if (shape.grid.x == 0 || shape.grid.y == 0 || shape.grid.z == 0)
        return FEINT_OK;
    bool is_held = false;
    if (self->fuse)
        FEINT_TRY(hold(self, function, shape, call, &is_held));
    if (is_held)
        return FEINT_OK;
    FEINT_TRY(flush_chain(self));
    return launch_now(self, kernel_handle(function), shape.grid, shape.block, call);
}

matrix bf16_as_floats(matrix x)
{
    x.columns = groups_of(2, x.columns);
    x.stride /= 2;
    return x;
}

bool overlap(matrix a, matrix b)
{
    if (a.rows == 0 || a.columns == 0 || b.rows == 0 || b.columns == 0)
        return false;
    if ((uintptr_t)b.data < (uintptr_t)a.data)
        return overlap(b, a);
    const int64_t offset = (int64_t)(((uintptr_t)b.data - (uintptr_t)a.data) / sizeof(float));
    if (offset >= (a.rows - 1) * a.stride + a.columns)
        return false;
    const int64_t left = offset % a.stride; /* b may be other columns of the same rows */
    return a.stride != b.stride || left < a.columns || left + b.columns > a.stride;
}

feint_status launch_backward(gpu *self, kernel *function, layout shape, const operands *call,
                             int first, int last)
{
    bool wanted = false;
    bool racing = false;
    for (int i = first; i <= last; i++) {
        wanted |= call->in_gradient[i].data != NULL;
        for (int j = first; j < i; j++)
            racing |= overlap(call->in_gradient[i], call->in_gradient[j]);
    }
    if (!racing)
        return wanted ? launch(self, function, shape, call) : FEINT_OK;

    for (int i = first; i <= last; i++) {
        operands alone = *call;
        for (int j = first; j <= last; j++)
            alone.in_gradient[j] = j == i ? call->in_gradient[j] : (matrix){0};
        if (alone.in_gradient[i].data)
            FEINT_TRY(launch(self, function, shape, &alone));
    }
    return FEINT_OK;
}
