/* A chain runs several kernels in one launch. Each block runs every step in turn on its own rows,
 * with a barrier between steps. So a step may read what an earlier one wrote in the same rows, and
 * nothing else that the chain writes. The back end's chain.c sees to that. */
#ifndef CUDA_CHAIN_H
#define CUDA_CHAIN_H

#include "kernels.h"

/* The kernels that can be steps: how each uses a block (kernels.h has the same groups), and a
 * letter for each of in0 to in3, out0 and out1, in_gradient0 to 2, out_gradient and scratch0. A
 * capital says that it writes there, and a dot that it does not get that operand.
 *
 *   r  floats, of which it touches row r for row or segment r; or one row that is repeated
 *   i  the same, of integers          h  the same, of bf16
 *   e  each segment's entries         k  each segment's keys         s  the segments
 *   a  any of the floats              n  any of the integers         t  any row of a large table
 *
 * Of the scalars, a step gets integer0, real0, real1 and `add`. */
/* clang-format off */
#define CHAINED_KERNELS(X)                                                                         \
    X(fill_kernel,                         BY_ELEMENT, ".... R. ... . .")                          \
    X(add_kernel,                          BY_ELEMENT, "rr.. R. ... . .")                          \
    X(product_kernel,                      BY_ELEMENT, "rr.. R. ... . .")                          \
    X(affine_kernel,                       BY_ELEMENT, "r... R. ... . .")                          \
    X(dropout_kernel,                      BY_ELEMENT, "ri.. R. ... . .")                          \
    X(round_kernel,                        BY_ELEMENT, "r... H. ... . .")                          \
    X(map_kernel,                          BY_ELEMENT, "r... R. ... . .")                          \
    X(map_backward_kernel,                 BY_ELEMENT, "r... r. R.. r .")                          \
    X(swish_kernel,                        BY_ELEMENT, "r... R. ... . .")                          \
    X(swish_backward_kernel,               BY_ELEMENT, "r... r. R.. r .")                          \
    X(rotate_kernel,                       BY_ELEMENT, "rr.. R. ... . .")                          \
    X(epilogue_kernel,                     BY_ELEMENT, "arr. RR ... . .")                          \
    X(gather_kernel,                       BY_ELEMENT, "ti.. R. ... . .")                          \
    X(cross_entropy_backward_kernel,       BY_ELEMENT, "ri.. .r R.. r .")                          \
    X(gru_cell_kernel,                     BY_ELEMENT, "rrr. R. ... . .")                          \
    X(gru_cell_backward_kernel,            BY_ELEMENT, "rrr. r. RRR r .")                          \
    X(attend_kernel,                       BY_ELEMENT, "eks. R. ... . .")                          \
    X(gather_backward_kernel,              BY_ROW,     ".n.. .. T.. a .")                          \
    X(sum_across_kernel,                   BY_ROW,     "rr.. R. ... . .")                          \
    X(top_kernel,                          BY_ROW,     "r... IR ... . .")                          \
    X(row_min_kernel,                      BY_ROW,     "r... R. ... . .")                          \
    X(row_min_backward_kernel,             BY_ROW,     "r... .. R.. r .")                          \
    X(layer_norm_kernel,                   BY_ROW,     "rraa RR ... . .")                          \
    X(layer_norm_backward_kernel,          BY_ROW,     "rra. .r RR. r .")                          \
    X(rms_norm_kernel,                     BY_ROW,     "ra.. RR ... . .")                          \
    X(rms_norm_backward_kernel,            BY_ROW,     "ra.. rr R.. r .")                          \
    X(cross_entropy_kernel,                BY_ROW,     "ri.. RR ... . .")                          \
    X(sum_down_kernel,                     BY_COLUMN,  "aa.. A. ... . .")                          \
    X(layer_norm_gain_kernel,              BY_COLUMN,  "aa.. Aa ... a .")                          \
    X(rms_norm_gain_kernel,                BY_COLUMN,  "a... Aa ... a .")                          \
    X(segment_sum_kernel,                  BY_COLUMN,  "es.. R. ... . .")                          \
    X(segment_sum_backward_kernel,         BY_COLUMN,  ".s.. .. E.. r .")                          \
    X(segment_log_softmax_kernel,          BY_COLUMN,  "es.. E. ... . .")                          \
    X(segment_log_softmax_backward_kernel, BY_COLUMN,  ".s.. e. E.. e .")                          \
    X(segment_log_sum_exp_kernel,          BY_COLUMN,  "ese. R. ... . .")                          \
    X(segment_log_sum_exp_backward_kernel, BY_COLUMN,  "ese. .. E.. r .")                          \
    X(additive_scores_backward_kernel,     BY_COLUMN,  "rksa .. RK. e R")                          \
    X(dot_scores_kernel,                   BY_ENTRY,   "rks. E. ... . .")                          \
    X(additive_scores_kernel,              BY_ENTRY,   "rksa E. ... . .")                          \
    X(spread_kernel,                       BY_ENTRY,   "ers. K. ... . .")
/* clang-format on */

#define CHAINED_NUMBER(name, form, letters) CHAINED_##name,
enum { CHAINED_KERNELS(CHAINED_NUMBER) CHAINED_KERNEL_COUNT };

enum { STEP_OPERANDS = 11, MOST_STEPS = 24, MOST_CHAINED_MATRICES = 96 };

/* What block b of B takes of a step. */
enum {
    SPLIT_ROWS,    /* rows, or segments, b, b + B and so on */
    SPLIT_ENTRIES, /* the rows that are entries of those segments of the chain's `segments` */
    SPLIT_COLUMNS, /* what block (0, b) of a grid (1, B) would */
};

typedef struct chain_step {
    uint8_t kernel; /* CHAINED_... */
    uint8_t split;
    uint8_t width_bits; /* the kernel sees the block as rows of 2^width_bits threads */
    bool add;
    uint8_t operand[STEP_OPERANDS]; /* places in `matrices`, in the order of the letters */
    int64_t integer;
    double real[2];
} chain_step;

/* It fills the 4 KiB that a kernel's arguments may take. */
typedef struct chain {
    matrix matrices[MOST_CHAINED_MATRICES]; /* the first is absent */
    matrix segments;
    chain_step steps[MOST_STEPS];
    int32_t count;
} chain;

#ifdef __CUDACC__
#define CHAIN_KERNEL extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1)
#define IN_PLACE __grid_constant__ /* or each thread may get a copy of what it indexes */
#else
#define CHAIN_KERNEL void
#define IN_PLACE
#endif

/* The grid and the blocks have one dimension, and a block's size is a power of two. */
CHAIN_KERNEL chain_kernel(IN_PLACE const chain all);

#endif
