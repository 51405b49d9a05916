/* Tensors, and the operations in which models, penalties and optimizers are written.
 *
 * A plugin writes the forward pass only. The host records it, derives the backward pass, and has
 * the back end run both. Tensors are row-major matrices on the device, owned by the host. A
 * parameter lives as long as the instance; any other tensor, until the host is done with the batch.
 *
 * Errors stick: an operation that fails returns NULL, the following ones do nothing, and the host
 * reports the first failure when the plugin returns. So no result needs checking. */
#ifndef FEINT_TAPE_H
#define FEINT_TAPE_H

#include "operations.h"

typedef struct feint_tensor feint_tensor;

/* A parameter's first values, given a `scale`. */
enum {
    FEINT_CONSTANT = 1, /* all equal to it */
    FEINT_UNIFORM = 2,  /* uniform between -scale and scale */
    FEINT_NORMAL = 3,   /* normal, with mean 0 and this deviation */
};

/* Functions for `map`, besides those of operations.h. Since ABI 1.1. */
enum { FEINT_SILU = 9, FEINT_GELU_TANH = 10 };

/* Which tokens of a segment attend to which. Allocated by the plugin. Since ABI 1.1. */
typedef struct feint_attention_pattern {
    uint32_t size;
    uint32_t causal;     /* if not 0, no token sees a later one */
    int64_t heads;       /* of the queries; narrower keys and values are shared by groups of them */
    int64_t window;      /* if above 0, a token sees only those fewer than this many rows away */
    feint_tensor *sight; /* as for `self_attention`; may be NULL */
} feint_attention_pattern;

/* What `dense` does with its product, in this order; 0 or NULL leaves a step out. Allocated by the
 * plugin. Since ABI 1.1. */
typedef struct feint_epilogue {
    uint32_t size;
    uint32_t as_matmul; /* if not 0, the product is that of `matmul`, not of `linear` */
    int32_t activation; /* a function for `map` */
    uint32_t reserved;
    feint_tensor *gate; /* of the result's shape, to multiply by */
    double dropout;     /* its rate */
    feint_tensor *draws;
    feint_tensor *residual; /* of the result's shape, to add */
} feint_epilogue;

/* The tape's own tap. When the host asks for it, each self-attention shows its `self_log_weights`
 * under this name, with their gradient: one tensor [pairs, heads] for each layer, in order. The
 * examples lie end to end, and one of n pieces has n * n rows: row q * n + k is the log of the
 * weight that piece q gives to piece k. They can be read and penalised, but not replaced. */
#define FEINT_TAP_SELF_ATTENTION "self-attention"

/* Valid for the call that it is passed to. Shapes are [rows, columns]; operations.h has the exact
 * mathematics under the same names. */
typedef struct feint_tape feint_tape;
struct feint_tape {
    uint32_t size;
    uint32_t reserved;

    /* ---- Parameters: only within a model's `build`. `name` is the one in checkpoints ---- */

    feint_tensor *(*matrix)(const feint_tape *t, const char *name, int64_t rows, int64_t columns,
                            int32_t distribution, double scale);
    /* [1, columns], stored with one dimension. */
    feint_tensor *(*vector)(const feint_tape *t, const char *name, int64_t columns,
                            int32_t distribution, double scale);
    /* A matrix for `gather`, so that a step costs only the rows that it uses. Since ABI 1.1 it may
     * also be the weight of `linear`, as tied embeddings are. Nothing else may read it. */
    feint_tensor *(*table)(const feint_tape *t, const char *name, int64_t rows, int64_t columns,
                           int32_t distribution, double scale);

    /* ---- Constants. `values` are copied ---- */

    feint_tensor *(*filled)(const feint_tape *t, int64_t rows, int64_t columns, double value);
    feint_tensor *(*floats)(const feint_tape *t, const float *values, int64_t rows,
                            int64_t columns);
    feint_tensor *(*integers)(const feint_tape *t, const int64_t *values, int64_t rows,
                              int64_t columns);
    /* Cuts a packed tensor into `count` segments at `count + 1` offsets, from 0. Each segment
     * attends to the keys from keys[i], or to its own rows if `keys` is NULL. Segments may share
     * keys; under a gradient that costs a copy of them for each. */
    feint_tensor *(*segments)(const feint_tape *t, const int64_t *offsets, const int64_t *keys,
                              int64_t count);
    /* Host memory to build such values in, which lasts as long as tensors do. Never NULL. */
    void *(*scratch)(const feint_tape *t, int64_t bytes);

    /* ---- Shapes. The sizes of NULL are 0 ---- */

    int64_t (*rows)(const feint_tensor *x);
    int64_t (*columns)(const feint_tensor *x);
    feint_tensor *(*slice_rows)(const feint_tape *t, feint_tensor *x, int64_t first, int64_t count);
    feint_tensor *(*slice_columns)(const feint_tape *t, feint_tensor *x, int64_t first,
                                   int64_t count);
    feint_tensor *(*join_rows)(const feint_tape *t, feint_tensor *const *parts, int64_t count);
    feint_tensor *(*join_columns)(const feint_tape *t, feint_tensor *const *parts, int64_t count);
    /* The rows of x that `ids`, integers [R, 1], name. */
    feint_tensor *(*gather)(const feint_tape *t, feint_tensor *x, feint_tensor *ids);

    /* ---- Arithmetic ---- */

    /* x [R, I] times the transpose of weight [O, I], plus bias [1, O] unless it is NULL. */
    feint_tensor *(*linear)(const feint_tape *t, feint_tensor *x, feint_tensor *weight,
                            feint_tensor *bias);
    /* y may have one row, one column or both, and is then repeated. */
    feint_tensor *(*add)(const feint_tape *t, feint_tensor *x, feint_tensor *y);
    feint_tensor *(*multiply)(const feint_tape *t, feint_tensor *x, feint_tensor *y);
    feint_tensor *(*affine)(const feint_tape *t, feint_tensor *x, double scale, double shift);
    /* `function` is FEINT_TANH, FEINT_EXP, ... */
    feint_tensor *(*map)(const feint_tape *t, int32_t function, feint_tensor *x);
    feint_tensor *(*sum)(const feint_tape *t, feint_tensor *x);     /* [1, 1] */
    feint_tensor *(*row_sum)(const feint_tape *t, feint_tensor *x); /* [R, 1] */
    feint_tensor *(*row_min)(const feint_tape *t, feint_tensor *x); /* [R, 1] */
    /* The sum of x over all ranks. Each rank must call it, even with no examples. */
    feint_tensor *(*global_sum)(const feint_tape *t, feint_tensor *x);

    /* ---- Layers ---- */

    /* x itself outside training. `draws`, integers [R, 1], say which example and position each row
     * is; the host's batches bring them. */
    feint_tensor *(*dropout)(const feint_tape *t, feint_tensor *x, double rate,
                             feint_tensor *draws);
    /* Of x + residual; `residual` may be NULL. */
    feint_tensor *(*layer_norm)(const feint_tape *t, feint_tensor *x, feint_tensor *residual,
                                feint_tensor *gain, feint_tensor *bias, double epsilon);
    /* Each row's loss, [R, 1]; `targets` are integers [R, 1]. */
    feint_tensor *(*cross_entropy)(const feint_tape *t, feint_tensor *logits,
                                   feint_tensor *targets);
    /* States [E, H] over each segment. `gates` is the input side, linear(x, weight_ih, bias_ih);
     * `weight` and `bias` are the hidden side's. */
    feint_tensor *(*lstm)(const feint_tape *t, feint_tensor *gates, feint_tensor *segments,
                          feint_tensor *weight, feint_tensor *bias, int32_t reverse);
    feint_tensor *(*gru)(const feint_tape *t, feint_tensor *gates, feint_tensor *segments,
                         feint_tensor *weight, feint_tensor *bias, int32_t reverse);
    /* One step of `gru` from `state` [R, H]. */
    feint_tensor *(*gru_step)(const feint_tape *t, feint_tensor *gates, feint_tensor *state,
                              feint_tensor *weight, feint_tensor *bias);

    /* ---- Segments of x [E, C], each column on its own ---- */

    feint_tensor *(*segment_sum)(const feint_tape *t, feint_tensor *x, feint_tensor *segments);
    feint_tensor *(*segment_log_softmax)(const feint_tape *t, feint_tensor *x,
                                         feint_tensor *segments);
    /* Over the entries where mask [E, 1] is not 0; a segment without any gives 0. */
    feint_tensor *(*segment_log_sum_exp)(const feint_tape *t, feint_tensor *x,
                                         feint_tensor *segments, feint_tensor *mask);

    /* ---- Attention: one query for each segment; scores and weights are [E, heads] ---- */

    feint_tensor *(*dot_scores)(const feint_tape *t, feint_tensor *queries, feint_tensor *keys,
                                feint_tensor *segments, int64_t heads, double scale);
    feint_tensor *(*additive_scores)(const feint_tape *t, feint_tensor *queries, feint_tensor *keys,
                                     feint_tensor *segments, feint_tensor *v);
    feint_tensor *(*attend)(const feint_tape *t, feint_tensor *weights, feint_tensor *values,
                            feint_tensor *segments);
    /* Every token of a segment on every other. `sight`, integers [E, 2] or NULL, lets token i see
     * token j if sight[i][0] & sight[j][1]. The weights get dropout at `rate`. */
    feint_tensor *(*self_attention)(const feint_tape *t, feint_tensor *queries, feint_tensor *keys,
                                    feint_tensor *values, feint_tensor *segments, int64_t heads,
                                    feint_tensor *sight, double rate, feint_tensor *draws);

    /* ---- Taps, and a plugin's own operations ---- */

    /* Shows x to the host under a name (model.h lists them). Go on with the result, which has the
     * same shape and may have other values. */
    feint_tensor *(*tap)(const feint_tape *t, const char *name, feint_tensor *x);

    /* A plugin's own operation, with one result [rows, columns]. It sees host memory on any
     * device, which costs a GPU a round trip. It gets `inputs`, at most FEINT_MOST_INPUTS, as the
     * call's `in`, without gaps between rows. `operation` and `self` must outlive the tensors. */
    feint_tensor *(*custom)(const feint_tape *t, const feint_operation *operation, void *self,
                            feint_tensor *const *inputs, int64_t count, int64_t rows,
                            int64_t columns);

    /* ---- Since ABI 1.1 ---- */

    /* Each row of x [R, C] over its root mean square, times gain [1, C]. */
    feint_tensor *(*rms_norm)(const feint_tape *t, feint_tensor *x, feint_tensor *gain,
                              double epsilon);
    /* `linear` for a weight [I, O], which is how GPT-2 stores its own. */
    feint_tensor *(*matmul)(const feint_tape *t, feint_tensor *x, feint_tensor *weight,
                            feint_tensor *bias);
    /* Rotary positions for x [R, heads W]. `angles` [R, W] is a constant: cosines, then sines. */
    feint_tensor *(*rotate)(const feint_tape *t, feint_tensor *x, feint_tensor *angles);
    /* `self_attention` in any pattern. */
    feint_tensor *(*patterned_attention)(const feint_tape *t, feint_tensor *queries,
                                         feint_tensor *keys, feint_tensor *values,
                                         feint_tensor *segments,
                                         const feint_attention_pattern *pattern, double rate,
                                         feint_tensor *draws);
    /* Its log-weights before dropout, [pairs, heads]. A segment of n tokens has n rows for each
     * token in turn, with FEINT_LOG_ZERO for those that it does not see. It must see at least one.
     */
    feint_tensor *(*self_log_weights)(const feint_tape *t, feint_tensor *queries,
                                      feint_tensor *keys, feint_tensor *segments,
                                      const feint_attention_pattern *pattern);
    /* Whether the host asks for FEINT_TAP_SELF_ATTENTION in this pass. A model that takes a short
     * cut past some layer's self-attention then taps that layer's log-weights itself. */
    int32_t (*wants_self_attention)(const feint_tape *t);
    /* A product and its epilogue. It equals the separate operations, and saves passes over memory.
     */
    feint_tensor *(*dense)(const feint_tape *t, feint_tensor *x, feint_tensor *weight,
                           feint_tensor *bias, const feint_epilogue *epilogue);
    /* Causal attention in a prefix tree (model.h), without a gradient. `key_rows`, integers
     * [pieces, 1], names each piece's row of the keys and values. `segments` cuts the queries by
     * text: they are its last pieces, and the segment's key is the first of those. The pattern's
     * `sight` has a row for each piece. `scores` may be NULL; else it gets [pieces, heads]: those
     * of each text's last piece, before the softmax. */
    feint_tensor *(*tree_attention)(const feint_tape *t, feint_tensor *queries, feint_tensor *keys,
                                    feint_tensor *values, feint_tensor *segments,
                                    feint_tensor *key_rows, const feint_attention_pattern *pattern,
                                    feint_tensor **scores);
    /* `release` says that the tensors made since `tensors_made` gave this count, in the same call
     * of the plugin, will not be used again, but for `kept`, which may be NULL. The host reuses
     * their memory unless it needs them for a gradient or a tap. */
    int64_t (*tensors_made)(const feint_tape *t);
    void (*release)(const feint_tape *t, int64_t since, feint_tensor *kept);
};

#endif
