/* The operations that a back end provides, by name. Models and penalties use tape.h instead.
 *
 * Shapes are [rows, columns], and elements are f32 unless marked i64. The host has checked shapes,
 * and the range of integers that it knows. Equal calls give equal bits.
 *
 * A back end may lack any operation. The tape then runs its reference kernel on host memory, and
 * warns. An optimizer asks the back end itself, and says so if it cannot do without one. */
#ifndef FEINT_OPERATIONS_H
#define FEINT_OPERATIONS_H

#include "kernel.h"

/* The log of a weight of 0. It is finite, so that weight times log-weight is 0. */
#define FEINT_LOG_ZERO (-1e30F)

/* One row of a `segments` table, i64 [S, 3]. A segment is `count` entries of a packed tensor from
 * `first`; together they tile its E rows in order, and may be empty. For attention, entry
 * first + k stands for row key + k of the keys and values. A back end never gets segments
 * that share keys in `backward`: the tape copies such keys. The view's `host` is always set. */
typedef struct feint_segment {
    int64_t first;
    int64_t count;
    int64_t key;
} feint_segment;

/* ---- Building blocks, without `backward` ---- */

/* out0 = real0. Any stride. */
#define FEINT_OP_FILL "fill/1"

/* out0 = in0, or out0 += in0 if integer0. Any strides. */
#define FEINT_OP_COPY "copy/1"

/* out0 [M, N] = A [M, K] B [K, N] + in2 [1, N] (optional), plus the old out0 if integer2.
 * A is in0, transposed if integer0; B is in1, transposed if integer1; never both. Any strides.
 * In bf16 precision a back end may round A and B, and nothing else. */
#define FEINT_OP_MATMUL "matmul/1"

/* A product with its epilogue: out0 [M, N] = f(A B + in2) * in3 + in4. Since ABI 1.1.
 * in0 to in2 and integer1 are those of FEINT_OP_MATMUL, whose other integers are 0. A and B may
 * have any stride. in3 and in4, [M, N], are optional, and so is out1 [M, N], which gets A B + in2.
 * If real0 is not 0, f is FEINT_OP_SWISH with real0 and real1. Else it is FEINT_OP_MAP's function
 * integer3, or the identity if that is 0.
 * If a back end lacks it, the tape calls those operations one by one, and does not warn. */
#define FEINT_OP_LINEAR "linear/1"

/* out0 [1, C] += the sum of the rows of in0 [R, C]. */
#define FEINT_OP_ADD_ROWS "add-rows/1"

/* out0 i64 [R, k]: the columns of the k greatest values in each row of in0 [R, C], greatest first
 * and leftmost on ties; k <= C. They are valid columns even if in0 holds NaN.
 * out1 [R, k] (optional): the row's log-softmax there. */
#define FEINT_OP_TOP "top/1"

/* ---- Element by element ---- */

/* out0 = in0 + in1, and in0 * in1. in1 may have one row, one column or both, and is repeated. */
#define FEINT_OP_ADD "add/1"
#define FEINT_OP_MULTIPLY "multiply/1"

/* out0 = real0 * in0 + real1. */
#define FEINT_OP_AFFINE "affine/1"

/* out0 = f(in0), where integer0 names f. */
#define FEINT_OP_MAP "map/1"
enum {
    FEINT_TANH = 1,
    FEINT_SIGMOID = 2,
    FEINT_RELU = 3,
    FEINT_GELU = 4, /* the erf form */
    FEINT_EXP = 5,
    FEINT_LOG = 6,
    FEINT_SQRT = 7,
    FEINT_RECIPROCAL = 8,
};

/* out0 = x sigmoid(real0 x + real1 x x x), where x is in0. SiLU and the tanh form of GELU are of
 * this kind. Since ABI 1.1. */
#define FEINT_OP_SWISH "swish/1"

/* out0 = in0 / (1 - real0), or 0 where dropped. in1 is i64 [R, 1]. Element (r, c) is dropped if
 * feint_random_lane(feint_random_key(integer0, in1[r]), c) < feint_dropout_threshold(real0). */
#define FEINT_OP_DROPOUT "dropout/1"

/* ---- Rows ---- */

/* out0 [R, C] = the rows of in0 [V, C] that in1, i64 [R, 1], names; they may repeat. `backward`
 * reads neither in0 nor out0, and its in_gradient0 may have any number of rows. */
#define FEINT_OP_GATHER "gather/1"

/* out0 [1, 1] = the sum of all of in0. */
#define FEINT_OP_SUM "sum/1"

/* out0 [R, 1] = the sum, and the least, of each row of in0. The leftmost least gets the gradient.
 */
#define FEINT_OP_ROW_SUM "row-sum/1"
#define FEINT_OP_ROW_MIN "row-min/1"

/* out0 [R, C] = each row of in0 + in1 (optional), at mean 0 and variance 1 with epsilon real0,
 * times in2 [1, C], plus in3 [1, C]. out1 [R, 2] keeps the mean and the reciprocal deviation. */
#define FEINT_OP_LAYER_NORM "layer-norm/1"

/* out0 [R, C] = each row x of in0, times in1 [1, C], over sqrt(mean(x x) + real0).
 * out1 [R, 1] keeps the reciprocal of that root. Since ABI 1.1. */
#define FEINT_OP_RMS_NORM "rms-norm/1"

/* out0 [R, 1] = -log softmax(in0 [R, C]) at column in1, i64 [R, 1].
 * out1 [R, 1] keeps each row's log-sum-exp. */
#define FEINT_OP_CROSS_ENTROPY "cross-entropy/1"

/* The same with label smoothing: out0 is (1 - real0) times that, plus real0 times the mean of
 * -log softmax over all columns. Since ABI 1.1. */
#define FEINT_OP_SMOOTHED_CROSS_ENTROPY "smoothed-cross-entropy/1"

/* ---- Segments: each column on its own; in0 is [E, C] and in1 the segments ---- */

/* out0 [S, C]: each segment's sum. */
#define FEINT_OP_SEGMENT_SUM "segment-sum/1"

/* out0 [E, C]: the log-softmax within each segment. */
#define FEINT_OP_SEGMENT_LOG_SOFTMAX "segment-log-softmax/1"

/* out0 [S, C]: the log-sum-exp of the entries where in2 [E, 1] is not 0; 0 if there are none. */
#define FEINT_OP_SEGMENT_LOG_SUM_EXP "segment-log-sum-exp/1"

/* ---- Attention. With H heads, head h owns columns h D/H .. (h + 1) D/H - 1 ---- */

/* out0 [E, H] = real0 * (query . key) by head. in0: queries [S, D]; in1: keys [N, D];
 * in2: segments. */
#define FEINT_OP_DOT_SCORES "dot-scores/1"

/* out0 [E, 1] = v . tanh(query + key). in0: queries [S, D]; in1: keys [N, D]; in2: segments;
 * in3: v [1, D]. */
#define FEINT_OP_ADDITIVE_SCORES "additive-scores/1"

/* out0 [S, D] = each segment's weighted sum of values, by head. in0: weights [E, H];
 * in1: values [N, D]; in2: segments. */
#define FEINT_OP_ATTEND "attend/1"

/* out0 [E, D] = dropout(softmax(Q K' / sqrt(D/H))) V within each segment, by head.
 * in0, in1, in2: Q, K, V [E, D]; in3: segments; integer1: H.
 * in4 (optional), i64 [E, 2]: token i sees token j if in4[i][0] & in4[j][1]. What a token does not
 * see leaves its bits alone, and a token that sees nothing gives zeros.
 * in5, i64 [E, 1], if the rate real0 is above 0: as for dropout with key integer0, the weight of
 * token i on the kth token of its segment being element (i, h * 65536 + k).
 * out1 [E, H] keeps each softmax's log-sum-exp. */
#define FEINT_OP_SELF_ATTENTION "self-attention/1"

/* The same, with three additions. Since ABI 1.1, as are the two below.
 * K and V may be [E, D/g], where g divides H: head h then reads their head h/g.
 * If integer2, no token sees a later one.
 * If integer3 is above 0, a token sees only those that are fewer than that many rows away. */
#define FEINT_OP_SELF_ATTENTION_2 "self-attention/2"

/* The scores of that attention, Q K' / sqrt(D/H), with FEINT_LOG_ZERO where a token does not see
 * the other. in0, in1, in3, in4 and integer1 to integer3 are as there. out0 is [P, H], where P sums
 * the squares of the segments' counts. In segment s, of n tokens, the score of the ith on the jth
 * is in row in2[s] + i n + j; in2 is i64 [S, 1]. */
#define FEINT_OP_SELF_SCORES "self-scores/1"

/* Causal self-attention of texts that share rows, without dropout or `backward`. Since ABI 1.1.
 * The texts' E tokens lie end to end, and in5, i64 [E, 1], gives each its row of in1 and in2: K and
 * V [N, D/g]. in0 and out0 are [R, D], with a row for only the last tokens of each text. in3 has a
 * segment of those rows for each text, whose `key` is the first such token. So a text ends at
 * key + count, where the next one starts. Its count is 0 only if it has no tokens.
 * in4 [E, 2] and integer1 to integer3 are as for FEINT_OP_SELF_ATTENTION_2; integer2 is 1.
 * out1 [E, H] (optional): the scores of each text's last token, as FEINT_OP_SELF_SCORES has them.
 * If a back end lacks it, the host makes no prefix trees. */
#define FEINT_OP_TREE_ATTENTION "tree-attention/1"

/* Rotary positions. in0 and out0 are [R, D], in heads of W columns. in1 [R, W] holds W/2 cosines
 * and then their sines, and has no gradient. Within each head, for c below W/2:
 *
 *     out[c] = x[c] cos[c] - x[c + W/2] sin[c]     out[c + W/2] = x[c + W/2] cos[c] + x[c] sin[c]
 */
#define FEINT_OP_ROTATE "rotate/1"

/* ---- Recurrence, with PyTorch's order of gates ---- */

/* out0 [E, H]: an LSTM over each segment, from zero state; last entry first if integer0.
 * in0 [E, 4H]: the input side of the gates, with its bias; in1: segments; in2 [4H, H] and
 * in3 [1, 4H]: the hidden side's weight and bias. out1 [E, 4H] and out2 [E, H] are the back end's,
 * for the gates and the cells. */
#define FEINT_OP_LSTM "lstm/1"

/* out0 [R, H]: one GRU step. in0 and in1 [R, 3H]: the input and hidden sides of the gates, with
 * their biases; in2 [R, H]: the state before. */
#define FEINT_OP_GRU_CELL "gru-cell/1"

/* ---- Optimizers: in place, without `backward` ---- */

/* out0 [1, 1] += the sum of the squares of in0. */
#define FEINT_OP_ADD_SQUARES "add-squares/1"

/* One Adam step on weights out0 and moments out1 and out2, all [V, C], from the gradient in0.
 * With in1, i64 [R, 1], in0 is [R, C] and only those distinct rows move. With in2 [1, 1], the
 * squared norm of all gradients, g is in0 * min(1, real5 / (sqrt(in2) + 1e-6)); else g is in0.
 *
 *     m = real0 m + (1 - real0) g        v = real1 v + (1 - real1) g g
 *     w = real4 w - real2 m / (sqrt(v) + real3) */
#define FEINT_OP_ADAM "adam/1"

/* The Adam steps that were deferred for rows of out0, out1 and out2 [V, C] while they had no
 * gradient. Only for a back end whose memory is the host's.
 * in0, i64 [R, 3]: a distinct row, how many steps it missed, and the first one's place in in1.
 * in1 [2, T]: real2 (top) and real3 (bottom) of FEINT_OP_ADAM for successive steps.
 * in2 [2, J]: (real0 / sqrt(real1))^j (top) and real1^(-j/2) (bottom), for j from 1.
 *
 *     w -= m * sum over j < min(missed, J) of
 *              in1[0][place + j] in2[0][j] / (sqrt(v) + in1[1][place + j] in2[1][j])
 *     m *= real0^missed                  v *= real1^missed */
#define FEINT_OP_ADAM_REPLAY "adam-replay/1"

#endif
