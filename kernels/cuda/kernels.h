/* The CUDA kernels, as C sees them. Each takes one `operands` by value, so C launches any of them
 * with cudaLaunchKernel. They are written in the common ground of C and CUDA C++.
 *
 * A kernel named after an operation has that operation's operands (feint/operations.h); the others
 * say what theirs are. No kernel uses atomics, so equal launches give equal bits. */
#ifndef CUDA_KERNELS_H
#define CUDA_KERNELS_H

#include <feint/operations.h>
#include <stdbool.h>

enum {
    WARP = 32,
    MOST_THREADS = 512, /* in a block */
    GATHER_SPAN = 4,    /* columns that a thread of gather_backward_kernel sums at once */
    TILE_TOKENS = WARP, /* self-attention: a block's tokens, */
    TILE_COLUMNS = 64,  /* its columns of one head, */
    TILE_WARPS = 8,     /* and its warps */
};

/* Row-major, in device memory. An absent matrix is all zero. */
typedef struct matrix {
    union {
        float *data;
        int64_t *integers;
        feint_segment *segments;
        uint16_t *bf16;
    };
    int64_t rows;
    int64_t columns;
    int64_t stride;
} matrix;

typedef struct operands {
    matrix in[FEINT_MOST_INPUTS];
    matrix out[FEINT_MOST_OUTPUTS];
    matrix in_gradient[FEINT_MOST_INPUTS];
    matrix out_gradient;
    matrix scratch[3];
    int64_t integer[FEINT_MOST_SCALARS];
    double real[FEINT_MOST_SCALARS];
    bool add; /* turns the = of a kernel that says (+)= into += */
} operands;

#define DEVICE static __device__ __forceinline__

#ifndef KERNEL /* chain.cu defines them as device functions */
#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1)
#else
#define KERNEL void
#endif

/* ---- By element: x runs along a row and y down the rows, in blocks of any shape ---- */

KERNEL fill_kernel(operands call);
KERNEL add_kernel(operands call);
KERNEL product_kernel(operands call);   /* out0 (+)= in0 * in1 (optional); both are repeated */
KERNEL affine_kernel(operands call);    /* (+)= */
KERNEL dropout_kernel(operands call);   /* (+)= */
KERNEL round_kernel(operands call);     /* out0, bf16 = in0, and 0 in any further columns */
KERNEL transpose_kernel(operands call); /* out0 = in0' */
KERNEL map_kernel(operands call);
KERNEL map_backward_kernel(operands call);
KERNEL swish_kernel(operands call);
KERNEL swish_backward_kernel(operands call);
KERNEL rotate_kernel(operands call); /* (+)=; if it adds, it turns the other way */
KERNEL adam_kernel(operands call);
KERNEL gather_kernel(operands call);
KERNEL gather_backward_kernel(operands call); /* blocks are one warp wide */
KERNEL cross_entropy_backward_kernel(operands call);
KERNEL gru_cell_kernel(operands call);
KERNEL gru_cell_backward_kernel(operands call);
KERNEL attend_kernel(operands call); /* (+)=, times real0 */

/* What FEINT_OP_LINEAR does to the product in out0. in0 to in2 are its in2 to in4, and integer0 is
 * its integer3. */
KERNEL epilogue_kernel(operands call);

/* ---- By row: a team has each row. It is a warp, or else a whole block that is one thread high
 * ---- */

/* out0 [R, gridDim.y] (+)= partial sums along the rows of in0 * in1 (optional). */
KERNEL sum_across_kernel(operands call);
KERNEL top_kernel(operands call);
KERNEL row_min_kernel(operands call);
KERNEL row_min_backward_kernel(operands call);
KERNEL layer_norm_kernel(operands call);
KERNEL layer_norm_backward_kernel(operands call); /* for in0 and in1 */
KERNEL rms_norm_kernel(operands call);
KERNEL rms_norm_backward_kernel(operands call); /* for in0 */
KERNEL cross_entropy_kernel(operands call);

/* ---- By column: the threads that are above one another share a column ---- */

/* out0 [gridDim.x, C] (+)= partial sums down the columns of in0 * in1 (optional). */
KERNEL sum_down_kernel(operands call);

/* The same, of a norm's out_gradient times its normalised input. */
KERNEL layer_norm_gain_kernel(operands call);
KERNEL rms_norm_gain_kernel(operands call);

/* In these, a block takes a segment at a time. */
KERNEL segment_sum_kernel(operands call);
KERNEL segment_sum_backward_kernel(operands call);
KERNEL segment_log_softmax_kernel(operands call);
KERNEL segment_log_softmax_backward_kernel(operands call);
KERNEL segment_log_sum_exp_kernel(operands call);
KERNEL segment_log_sum_exp_backward_kernel(operands call);

/* For in0 and in1. scratch0 [S, D] (optional) = each segment's share of the gradient of v. */
KERNEL additive_scores_backward_kernel(operands call);

/* ---- By entry: blockIdx.x takes a segment at a time, and a warp one head of one entry ---- */

KERNEL dot_scores_kernel(operands call); /* (+)= */
KERNEL additive_scores_kernel(operands call);

/* Each key's row of out0 [N, D] += real0 * its entry of in0 [E, H] * its segment's row of
 * in1 [S, D], by head. in2: segments. */
KERNEL spread_kernel(operands call);

/* ---- LSTM: blockIdx.x takes a segment at a time, in blocks one thread high ---- */

/* scratch0 holds the transpose of the weight. */
KERNEL lstm_kernel(operands call);

/* For in0. scratch0 [E, 4H] = the gates' gradients, and scratch1 [E, H] = the state before each
 * entry. scratch2 [S, H] is its own. */
KERNEL lstm_backward_kernel(operands call);

/* ---- Self-attention: the grid is (segment and head, tile of tokens, tile of columns) ---- */

KERNEL self_attention_kernel(operands call);
KERNEL tree_attention_kernel(operands call);

/* scratch0 [E, H] holds the sums by head of out0 * out_gradient. */
KERNEL self_attention_queries_kernel(operands call); /* for in0 */
KERNEL self_attention_keys_kernel(operands call);    /* for in1 and in2 */

KERNEL self_scores_kernel(operands call);
KERNEL self_scores_queries_kernel(operands call); /* for in0 */
KERNEL self_scores_keys_kernel(operands call);    /* for in1 */

#endif
#endif
