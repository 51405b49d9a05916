/* Operations on elements and on rows. */
#include <math.h>

#include "tape/node.h"

static feint_tensor *broadcast(tape *t, kernel which, feint_tensor *x, feint_tensor *y)
{
    node *step = node_begin_kernel(t, which, INPUTS(x, y));
    if (!step || !node_requires(t, step,
                                (ROWS(y) == ROWS(x) || ROWS(y) == 1) &&
                                    (COLUMNS(y) == COLUMNS(x) || COLUMNS(y) == 1),
                                "each size of y to be 1 or that of x"))
        return NULL;
    return node_run(t, step, ROWS(x), COLUMNS(x));
}

static feint_tensor *add(const feint_tape *table, feint_tensor *x, feint_tensor *y)
{
    return broadcast(tape_of(table), KERNEL_ADD, x, y);
}

static feint_tensor *multiply(const feint_tape *table, feint_tensor *x, feint_tensor *y)
{
    return broadcast(tape_of(table), KERNEL_MULTIPLY, x, y);
}

static feint_tensor *affine(const feint_tape *table, feint_tensor *x, double scale, double shift)
{
    tape *t = tape_of(table);
    node *step = node_begin_kernel(t, KERNEL_AFFINE, INPUTS(x));
    if (!step)
        return NULL;
    step->call.real[0] = scale;
    step->call.real[1] = shift;
    return node_run(t, step, ROWS(x), COLUMNS(x));
}

static node *swish_begin(tape *t, feint_tensor *x, double linear, double cubic)
{
    node *step = node_begin_kernel(t, KERNEL_SWISH, INPUTS(x));
    if (!step)
        return NULL;
    step->call.real[0] = linear;
    step->call.real[1] = cubic;
    return step;
}

node *map_begin(tape *t, int32_t function, feint_tensor *x)
{
    if (function == FEINT_SILU)
        return swish_begin(t, x, 1, 0);
    if (function == FEINT_GELU_TANH) /* (1 + tanh y) / 2 is sigmoid 2y */
        return swish_begin(t, x, sqrt(8 / M_PI), sqrt(8 / M_PI) * 0.044715);
    node *step = node_begin_kernel(t, KERNEL_MAP, INPUTS(x));
    if (!step || !node_requires(t, step, function >= FEINT_TANH && function <= FEINT_RECIPROCAL,
                                "a known function"))
        return NULL;
    step->call.integer[0] = function;
    return step;
}

static feint_tensor *map(const feint_tape *table, int32_t function, feint_tensor *x)
{
    node *step = map_begin(tape_of(table), function, x);
    return step ? node_run(tape_of(table), step, ROWS(x), COLUMNS(x)) : NULL;
}

static feint_tensor *sum(const feint_tape *table, feint_tensor *x)
{
    node *step = node_begin_kernel(tape_of(table), KERNEL_SUM, INPUTS(x));
    return step ? node_run(tape_of(table), step, 1, 1) : NULL;
}

static feint_tensor *row_sum(const feint_tape *table, feint_tensor *x)
{
    node *step = node_begin_kernel(tape_of(table), KERNEL_ROW_SUM, INPUTS(x));
    return step ? node_run(tape_of(table), step, ROWS(x), 1) : NULL;
}

static feint_tensor *row_min(const feint_tape *table, feint_tensor *x)
{
    tape *t = tape_of(table);
    node *step = node_begin_kernel(t, KERNEL_ROW_MIN, INPUTS(x));
    if (!step || !node_requires(t, step, COLUMNS(x) > 0, "a column"))
        return NULL;
    return node_run(t, step, ROWS(x), 1);
}

static feint_tensor *dropout(const feint_tape *table, feint_tensor *x, double rate,
                             feint_tensor *draws)
{
    tape *t = tape_of(table);
    if (!t->mode.dropout || rate == 0)
        return x;
    node *step = node_begin_kernel(t, KERNEL_DROPOUT, INPUTS(x, draws));
    if (!step || !node_requires(t, step, rate > 0 && rate < 1 && has_shape(draws, ROWS(x), 1),
                                "a rate below 1 and a draw for each row"))
        return NULL;
    step->call.integer[0] = next_dropout_key(t);
    step->call.real[0] = rate;
    return node_run(t, step, ROWS(x), COLUMNS(x));
}

static feint_tensor *layer_norm(const feint_tape *table, feint_tensor *x, feint_tensor *residual,
                                feint_tensor *gain, feint_tensor *bias, double epsilon)
{
    tape *t = tape_of(table);
    node *step = node_begin_kernel(t, KERNEL_LAYER_NORM, INPUTS(x, residual, gain, bias));
    if (!step ||
        !node_requires(t, step,
                       (!residual || has_shape(residual, ROWS(x), COLUMNS(x))) &&
                           has_shape(gain, 1, COLUMNS(x)) && has_shape(bias, 1, COLUMNS(x)),
                       "x and residual [R, C], and gain and bias [1, C]") ||
        !node_output(t, step, ROWS(x), COLUMNS(x)))
        return NULL;
    step->call.real[0] = epsilon;
    return node_run(t, step, ROWS(x), 2);
}

static feint_tensor *rms_norm(const feint_tape *table, feint_tensor *x, feint_tensor *gain,
                              double epsilon)
{
    tape *t = tape_of(table);
    node *step = node_begin_kernel(t, KERNEL_RMS_NORM, INPUTS(x, gain));
    if (!step ||
        !node_requires(t, step, has_shape(gain, 1, COLUMNS(x)), "x [R, C] and gain [1, C]") ||
        !node_output(t, step, ROWS(x), COLUMNS(x)))
        return NULL;
    step->call.real[0] = epsilon;
    return node_run(t, step, ROWS(x), 1);
}

static feint_tensor *smoothed_cross_entropy(tape *t, feint_tensor *logits, feint_tensor *targets,
                                            double smoothing)
{
    node *step =
        node_begin_kernel(t, smoothing > 0 ? KERNEL_SMOOTHED_CROSS_ENTROPY : KERNEL_CROSS_ENTROPY,
                          INPUTS(logits, targets));
    if (!step ||
        !node_requires(t, step,
                       has_shape(targets, ROWS(logits), 1) &&
                           all_below(&targets->view, COLUMNS(logits)),
                       "a target for each row that names a column") ||
        !node_output(t, step, ROWS(logits), 1))
        return NULL;
    step->call.real[0] = smoothing;
    return node_run(t, step, ROWS(logits), 1);
}

static feint_tensor *cross_entropy(const feint_tape *table, feint_tensor *logits,
                                   feint_tensor *targets)
{
    return smoothed_cross_entropy(tape_of(table), logits, targets, 0);
}

feint_tensor *tape_training_loss(tape *t, feint_tensor *logits, feint_tensor *targets)
{
    return smoothed_cross_entropy(t, logits, targets, t->mode.label_smoothing);
}

void install_arithmetic(feint_tape *table)
{
    table->add = add;
    table->multiply = multiply;
    table->affine = affine;
    table->map = map;
    table->sum = sum;
    table->row_sum = row_sum;
    table->row_min = row_min;
    table->dropout = dropout;
    table->layer_norm = layer_norm;
    table->rms_norm = rms_norm;
    table->cross_entropy = cross_entropy;
}
