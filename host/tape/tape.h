/* The host's side of <feint/tape.h>: it runs a batch's operations, records them, and walks the
 * record backward. */
#ifndef TAPE_TAPE_H
#define TAPE_TAPE_H

#include <feint/tape.h>

#include "ranks/ranks.h"
#include "tape/arena.h"
#include "tape/parameters.h"

typedef struct tape_mode {
    bool dropout;
    bool recording;           /* operations on watched tensors can go backward */
    bool parameter_gradients; /* the parameters are watched */
    bool part_of_step;        /* gradients accumulate over several batches */
    uint64_t random_key;      /* for dropout */
    double label_smoothing;   /* for `tape_training_loss` */
} tape_mode;

typedef struct tape tape;

/* Sees each tapped tensor, and returns it or a replacement of the same shape. */
typedef struct tap_hook {
    feint_tensor *(*visit)(void *context, tape *t, const char *name, feint_tensor *x);
    void *context;
} tap_hook;

/* Is told of a table's rows before they are read; of all rows if `rows` is NULL. */
typedef struct table_hook {
    feint_status (*before_reading)(void *context, const parameter *table, const int64_t *rows,
                                   int64_t count);
    void *context;
} table_hook;

struct tape {
    feint_tape table; /* first, so that its slots find the tape */
    const device *device;
    const ranks *ranks;
    parameters parameters;
    tap_hook taps;
    const char *only_tap;     /* if not NULL, the hook sees no other */
    bool taps_self_attention; /* FEINT_TAP_SELF_ATTENTION, which costs the square of a length */
    table_hook tables;

    /* For the present batch. */
    tape_mode mode;
    feint_status status; /* the first failure; its reason is error_message() */
    arena arena;
    pool memory;
    struct node *last_node;
    feint_tensor *newest; /* of those with memory in the arena, and not yet released */
    int64_t tensors_made;
    uint64_t dropout_sites;
    int64_t global_sums; /* recorded, and yet to go backward */
};

/* At first it can only declare parameters. */
tape *tape_new(void);

/* Gives the declared parameters zeroed memory. The device and the ranks outlive the tape. */
feint_status tape_attach(tape *t, const device *on, const ranks *group);

/* Accepts NULL. */
void tape_free(tape *t);

/* Begins a batch: frees every tensor but the parameters, and clears any failure. */
feint_status tape_begin(tape *t, tape_mode mode);

/* Makes a call into a plugin that uses the tape; a failure on the tape is the call's. */
#define TAPE_CALL(t, called, call) tape_outcome(t, called, CALL(called, call))
feint_status tape_outcome(tape *t, const stage *called, feint_status status);

/* Adds the gradient of `loss`, [1, 1], to that of every watched tensor; once for each batch. It
 * reuses the memory of the operations' results, so read those first. If `ends_step`, the
 * parameters' gradients are then whole, and summed over the ranks. */
feint_status tape_backward(tape *t, feint_tensor *loss, bool ends_step);

/* x's values as a new, watched tensor, through which no gradient reaches x. */
feint_tensor *tape_watch(tape *t, feint_tensor *x);

/* A watched tensor's or a parameter's gradient after `tape_backward`, in its own shape. */
feint_tensor *tape_gradient(tape *t, feint_tensor *x);

/* The elements in host memory until the batch ends, or NULL on failure. Waits for the device. */
const float *tape_read(tape *t, feint_tensor *x);
const int64_t *tape_read_integers(tape *t, feint_tensor *x);

/* The columns of each row's k greatest values, and optionally their log-softmax. */
feint_tensor *tape_top(tape *t, feint_tensor *x, int64_t k, feint_tensor **log_probabilities);

/* The table's `cross_entropy`, with the mode's label smoothing. */
feint_tensor *tape_training_loss(tape *t, feint_tensor *logits, feint_tensor *targets);

/* Unrecorded and in place: to = from or to += from; x = value; total += the squares of x. */
void tape_assign(tape *t, feint_tensor *to, feint_tensor *from, bool add);
void tape_fill(tape *t, feint_tensor *x, double value);
void tape_add_squares(tape *t, feint_tensor *total, feint_tensor *x);

/* Runs a back end's operation on views, unless the tape has failed. */
void tape_launch(tape *t, const feint_operation *operation, feint_call *call);

/* A tensor with arbitrary contents. */
feint_tensor *tape_tensor(tape *t, uint32_t type, int64_t rows, int64_t columns);

#endif
