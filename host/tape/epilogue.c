/* A product and the steps that follow it element by element. The back end takes as many of them as
 * it can in one operation; the record and the backward pass are those of the separate steps. */
#include "tape/node.h"

/* Whether an operation may read x, which may be NULL, without being recorded. */
static bool is_constant(const tape *t, feint_tensor *x)
{
    return !x || (!needs_gradient(t, x) && !is_in_table(x));
}

static const feint_view *dense_view_of(tape *t, feint_tensor *x)
{
    x = tensor_dense(t, x);
    return x ? &x->view : NULL;
}

static void set_activation(feint_call *fused, const node *activation)
{
    fused->integer[3] = activation->call.integer[0];
    fused->real[0] = activation->call.real[0];
    fused->real[1] = activation->call.real[1];
}

/* The backward pass reads the product as well as its activation, so both are stored. */
static feint_tensor *run_recorded(tape *t, node *product, feint_epilogue *left)
{
    node *activation = map_begin(t, left->activation, product->out[0]);
    if (!activation || !node_output(t, activation, ROWS(product->out[0]), COLUMNS(product->out[0])))
        return NULL;
    feint_call fused = product->call;
    set_activation(&fused, activation);
    fused.out[0] = activation->call.out[0];
    fused.out[1] = product->call.out[0];
    tape_launch(t, t->device->kernels[KERNEL_LINEAR], &fused);
    left->activation = 0;
    return product_record(t, product) ? node_record(t, activation) : NULL;
}

static feint_tensor *run_unrecorded(tape *t, node *product, feint_epilogue *left)
{
    feint_call fused = product->call;
    const node *activation =
        left->activation ? map_begin(t, left->activation, product->out[0]) : NULL;
    if (activation)
        set_activation(&fused, activation);
    fused.in[3] = dense_view_of(t, left->gate);
    left->activation = 0;
    left->gate = NULL;
    if (!t->mode.dropout || left->dropout == 0) {
        fused.in[4] = dense_view_of(t, left->residual);
        left->residual = NULL;
    }
    tape_launch(t, t->device->kernels[KERNEL_LINEAR], &fused);
    return product_record(t, product);
}

/* Runs the product, and removes from `left` the steps that were done with it. */
static feint_tensor *run_fused(tape *t, node *product, feint_epilogue *left)
{
    if (!device_has(t->device, KERNEL_LINEAR) ||
        !(left->activation || left->gate || left->residual))
        return product_run(t, product);
    bool unrecorded = is_constant(t, left->gate) && is_constant(t, left->residual);
    for (int64_t i = 0; i < product->inputs; i++)
        unrecorded = unrecorded && is_constant(t, product->in[i]);
    if (unrecorded)
        return run_unrecorded(t, product, left);
    return left->activation ? run_recorded(t, product, left) : product_run(t, product);
}

static bool is_like(const feint_tensor *x, const feint_tensor *result)
{
    return !x || (x->view.type == FEINT_F32 && has_shape(x, ROWS(result), COLUMNS(result)));
}

static feint_tensor *dense(const feint_tape *table, feint_tensor *x, feint_tensor *weight,
                           feint_tensor *bias, const feint_epilogue *epilogue)
{
    tape *t = tape_of(table);
    feint_epilogue left = *epilogue;
    node *product = product_begin(t, x, weight, !left.as_matmul, bias);
    if (!product || !node_requires(t, product,
                                   is_like(left.gate, product->out[0]) &&
                                       is_like(left.residual, product->out[0]),
                                   "a gate and a residual of its result's shape"))
        return NULL;
    feint_tensor *y = run_fused(t, product, &left);
    if (left.activation)
        y = table->map(table, left.activation, y);
    if (left.gate)
        y = table->multiply(table, left.gate, y);
    y = table->dropout(table, y, left.dropout, left.draws);
    return left.residual ? table->add(table, y, left.residual) : y;
}

void install_epilogue(feint_tape *table)
{
    table->dense = dense;
}
