/* What the tape's own files share: one recorded operation, and how to make one. */
#ifndef TAPE_NODE_H
#define TAPE_NODE_H

#include "base/error.h"
#include "tape/tape.h"

typedef struct node node;
struct node {
    node *previous;
    void (*backward)(tape *t, node *step);
    const char *name;
    const feint_operation *operation;
    void *context; /* for `backward` */
    feint_tensor **in;
    int64_t inputs;
    feint_tensor *out[FEINT_MOST_OUTPUTS];
    feint_call call;
};

#define INPUTS(...) ((feint_tensor *[FEINT_MOST_INPUTS]){__VA_ARGS__})

static inline tape *tape_of(const feint_tape *table)
{
    return (tape *)table;
}

/* Keeps a failure unless there is one already. True if there is none. */
bool tape_note(tape *t, feint_status status);

/* Fails the tape with this reason unless it has failed already, and gives NULL. */
#define tape_fail(t, ...)                                                                          \
    ((t)->status == FEINT_OK ? (void)((t)->status = fail(FEINT_FAILED, __VA_ARGS__)) : (void)0,    \
     NULL)

/* Begins an operation whose inputs suit `types`, as in KERNELS; if that is NULL, all are floats and
 * may have any stride. NULL on failure, as for the two below. */
node *node_begin(tape *t, const char *name, const char *types, feint_tensor *const *inputs,
                 int64_t count);

/* The same for one of the back end's. */
node *node_begin_kernel(tape *t, kernel which, feint_tensor *const *inputs);

/* Unless `holds`, fails with the inputs' shapes and the rule that they break. */
bool node_requires(tape *t, const node *step, bool holds, const char *rule);

/* Adds an output of floats. */
bool node_output(tape *t, node *step, int64_t rows, int64_t columns);

/* Records the operation if it needs a backward pass, and gives its result. */
feint_tensor *node_record(tape *t, node *step);

/* Adds a last output, runs the back end's operation, and records it. */
feint_tensor *node_run(tape *t, node *step, int64_t rows, int64_t columns);

/* Begins `linear`, or `matmul` unless `transposed`, and adds its output. */
node *product_begin(tape *t, feint_tensor *x, feint_tensor *weight, bool transposed,
                    feint_tensor *bias);

/* As node_record, for such a product; the second runs it first. */
feint_tensor *product_record(tape *t, node *step);
feint_tensor *product_run(tape *t, node *step);

/* Begins `map`. */
node *map_begin(tape *t, int32_t function, feint_tensor *x);

/* x, or a copy without gaps between its rows. */
feint_tensor *tensor_dense(tape *t, feint_tensor *x);

/* A tensor over memory that is not its own. */
feint_tensor *tensor_over(tape *t, feint_view view);

/* The back end's building blocks, on views. */
void run_fill(tape *t, const feint_view *to, double value);
void run_copy(tape *t, const feint_view *to, const feint_view *from, bool add);

/* ---- The backward pass ---- */

/* x's gradient, to be added to; NULL if x is not watched, or on failure. */
const feint_view *gradient_to_add_to(tape *t, feint_tensor *x);

/* The same for an operation that can overwrite it, as it must unless `*add`. */
const feint_view *gradient_to_write(tape *t, feint_tensor *x, bool *add);

/* Runs the operation's own backward pass. */
void backward_by_kernel(tape *t, node *step);

/* Where a product's result keeps its gradient if its weight has several uses; else NULL. */
void *group_gradient_memory(tape *t, feint_tensor *result);

/* The gradient of the rows that `ids` names, as `gather` sees it: it may renumber them. */
const feint_view *table_gradient(tape *t, parameter *table, feint_view *ids);

/* Sums the parameters' gradients over the ranks, while the backward pass goes on. */
typedef struct buckets {
    int64_t next; /* the latest parameter that is still to be sent */
    int64_t end;  /* of the matrices that are still to be sent, in elements */
} buckets;

buckets buckets_begin(const tape *t);
void buckets_send_ready(tape *t, buckets *pending);
void buckets_finish(tape *t, buckets *pending);

/* ---- Each file fills in its slots ---- */

void install_parameters(feint_tape *table);
void install_constants(feint_tape *table);
void install_shapes(feint_tape *table);
void install_linear(feint_tape *table);
void install_epilogue(feint_tape *table);
void install_arithmetic(feint_tape *table);
void install_attention(feint_tape *table);
void install_self_attention(feint_tape *table);
void install_recurrence(feint_tape *table);
void install_outside(feint_tape *table);
void install_release(feint_tape *table);

feint_status parameters_fix(tape *t);
void parameters_free(tape *t);

/* The key of the next dropout in this batch. */
int64_t next_dropout_key(tape *t);

/* Whether known integers all lie in 0 .. bound - 1. */
bool all_below(const feint_view *integers, int64_t bound);

/* How many entries segments cover, and how many keys they reach. */
int64_t segment_entries(const feint_tensor *segments);
int64_t segment_keys(const feint_tensor *segments);

#define ROWS(x) ((x)->view.rows)
#define COLUMNS(x) ((x)->view.columns)

static inline bool splits_into(const feint_tensor *x, int64_t heads)
{
    return heads >= 1 && COLUMNS(x) % heads == 0;
}

/* Whether an operation that reads x now will be asked for its gradient. */
static inline bool needs_gradient(const tape *t, feint_tensor *x)
{
    return t->mode.recording && whole_of(x)->watched;
}

static inline bool is_in_table(feint_tensor *x)
{
    return whole_of(x)->parameter && whole_of(x)->parameter->shape == FEINT_TABLE;
}

static inline bool has_shape(const feint_tensor *x, int64_t rows, int64_t columns)
{
    return ROWS(x) == rows && COLUMNS(x) == columns;
}

#endif
