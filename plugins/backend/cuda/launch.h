/* Shapes of grids (cuda/kernels.h says which kernel takes which), and launching. */
#ifndef CUDA_LAUNCH_H
#define CUDA_LAUNCH_H

#include "gpu.h"

typedef void kernel(operands call);

/* A grid with no blocks launches nothing. */
typedef struct layout {
    dim3 grid;
    dim3 block;
    int64_t blocks_down; /* the grid's x and y, had they not been capped */
    int64_t blocks_across;
    const feint_view *segments; /* those that the kernel reads, if it could join a chain */
} layout;

/* The first power of two that reaches `count`, or `most`. */
unsigned threads_for(int64_t count, unsigned most);

layout by_element(const gpu *self, matrix x);
layout by_row(const gpu *self, matrix x);

/* Blocks that are one warp wide, and each take `span` columns at a time. */
layout by_warp(const gpu *self, matrix x, int64_t span);

/* `parts` blocks share each column, and split its rows. */
layout by_column(const gpu *self, int64_t parts, int64_t columns);

/* The same with a block for each segment. */
layout by_segment_column(const gpu *self, const feint_view *segments, int64_t columns);

layout by_entry(const gpu *self, const feint_view *segments, int64_t heads);

/* A block for each segment, with up to `threads` threads. */
layout by_segment(const gpu *self, const feint_view *segments, int64_t threads);

/* The most entries that a segment has. */
int64_t longest_segment(const feint_view *segments);

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t groups_of(int64_t size, int64_t count)
{
    return (count + size - 1) / size;
}

/* NULL gives the absent matrix. */
matrix matrix_of(const feint_view *view);
operands operands_of(const feint_call *call);

/* The memory of a bf16 matrix, whose stride is even, counted in floats. */
matrix bf16_as_floats(matrix x);

/* False only if they surely share no element. */
bool overlap(matrix a, matrix b);

/* What the CUDA runtime knows a kernel by. */
const void *kernel_handle(kernel *function);

/* The kernel may be held back, until the next `enter` at the latest. */
feint_status launch(gpu *self, kernel *function, layout shape, const operands *call);

/* Its two ways: as a step of the chain, if it suits one, and straight to the stream. */
feint_status hold(gpu *self, kernel *function, layout shape, const operands *call, bool *is_held);
feint_status launch_now(gpu *self, const void *handle, dim3 grid, dim3 block, const void *argument);

/* For a kernel that adds to the input gradients from `first` to `last`. It is not launched if none
 * is wanted, and once for each if they overlap, since its threads would race. */
feint_status launch_backward(gpu *self, kernel *function, layout shape, const operands *call,
                             int first, int last);

#endif
