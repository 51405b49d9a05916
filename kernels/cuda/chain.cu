/* The kernel that runs a chain. The steps are the other kernels' own sources, compiled again as
 * device functions for which threadIdx and its kin describe the step, not the launch. */
#define KERNEL DEVICE __attribute__((unused)) void

/* Rows go to the blocks one by one, so that a row has the same block whatever the step's shape. */
#define FOR_ROWS(r, count)                                                                         \
    FOR_STRIDED (r, now.first_row + now.row_step * threadIdx.y,                                    \
                 (count) < now.end_row ? (count) : now.end_row, now.row_step * blockDim.y)

#include "chain.h"

typedef struct grid_xy {
    unsigned x;
    unsigned y;
} grid_xy;

/* How the running step sees this block. */
typedef struct step_geometry {
    int64_t first_row;
    int64_t end_row;
    unsigned row_step;
    unsigned width_bits;
    grid_xy block;
    grid_xy grid;
} step_geometry;

__shared__ step_geometry now;

DEVICE grid_xy xy(unsigned x, unsigned y)
{
    const grid_xy result = {x, y};
    return result;
}

DEVICE grid_xy thread_in_step(void)
{
    return xy(threadIdx.x & ((1U << now.width_bits) - 1), threadIdx.x >> now.width_bits);
}

DEVICE grid_xy block_size_in_step(void)
{
    return xy(1U << now.width_bits, blockDim.x >> now.width_bits);
}

/* `s` is the segment whose entries to take, or else this block's number. */
DEVICE void begin_step(const chain *all, const chain_step *step, int64_t s)
{
    const bool by_columns = step->split == SPLIT_COLUMNS;
    step_geometry next = {by_columns ? 0 : s,
                          INT64_MAX,
                          step->split == SPLIT_ROWS ? gridDim.x : 1,
                          step->width_bits,
                          by_columns ? xy(0, blockIdx.x) : xy(blockIdx.x, 0),
                          by_columns ? xy(1, gridDim.x) : xy(gridDim.x, 1)};
    if (step->split == SPLIT_ENTRIES) {
        next.first_row = all->segments.segments[s].first;
        next.end_row = next.first_row + all->segments.segments[s].count;
    }
    now = next;
}

DEVICE void run_step(const chain *all, const chain_step *step);

CHAIN_KERNEL chain_kernel(IN_PLACE const chain all)
{
    for (int i = 0; i < all.count; i++) {
        const chain_step *step = &all.steps[i];
        const int64_t parts = step->split == SPLIT_ENTRIES ? all.segments.rows : gridDim.x;
        for (int64_t s = blockIdx.x; s < parts; s += gridDim.x) {
            __syncthreads(); /* the last step is done */
            if (threadIdx.x == 0)
                begin_step(&all, step, s);
            __syncthreads(); /* `now` is written */
            run_step(&all, step);
        }
    }
}

#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
#define threadIdx thread_in_step()
#define blockIdx now.block
#define blockDim block_size_in_step()
#define gridDim now.grid

#include "elements.cu"
#include "recurrence.cu"
#include "rows.cu"
#include "segments.cu"

/* It is inlined into each case below, where only the fields that the kernel reads are loaded. */
DEVICE operands operands_of_step(const chain *all, const chain_step *step)
{
#define OPERAND(i) all->matrices[step->operand[i]]
    const operands call = {.in = {OPERAND(0), OPERAND(1), OPERAND(2), OPERAND(3)},
                           .out = {OPERAND(4), OPERAND(5)},
                           .in_gradient = {OPERAND(6), OPERAND(7), OPERAND(8)},
                           .out_gradient = OPERAND(9),
                           .scratch = {OPERAND(10)},
                           .integer = {step->integer},
                           .real = {step->real[0], step->real[1]},
                           .add = step->add};
    return call;
}

#define CHAINED_CASE(name, form, letters)                                                          \
    case CHAINED_##name:                                                                           \
        name(operands_of_step(all, step));                                                         \
        break;

DEVICE void run_step(const chain *all, const chain_step *step)
{
    switch (step->kernel) {
        CHAINED_KERNELS(CHAINED_CASE)
    }
}
