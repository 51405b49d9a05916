/* Operations that treat each element on its own. */
#include "operations.h"

/* Launches a thread for each element of out0. */
static feint_status over_result(gpu *self, kernel *function, const operands *call)
{
    return call->out[0].data ? launch(self, function, by_element(self, call->out[0]), call)
                             : FEINT_OK;
}

feint_status store_value(gpu *self, matrix to, double value)
{
    return over_result(self, fill_kernel, &(operands){.out = {to}, .real = {value}});
}

feint_status store_product(gpu *self, matrix to, matrix x, matrix y, bool add)
{
    return over_result(self, product_kernel, &(operands){.in = {x, y}, .out = {to}, .add = add});
}

static feint_status forward(gpu *self, kernel *function, const feint_call *call)
{
    const operands all = operands_of(call);
    return over_result(self, function, &all);
}

/* A linear operation's backward pass is its forward pass on the gradient, without a constant. */
static feint_status linear_backward(gpu *self, kernel *function, const feint_call *call)
{
    return over_result(self, function,
                       &(operands){.in = {matrix_of(call->out_gradient), matrix_of(call->in[1])},
                                   .out = {matrix_of(call->in_gradient[0])},
                                   .integer = {call->integer[0]},
                                   .real = {call->real[0]},
                                   .add = true});
}

static feint_status fill(void *self, const feint_call *call)
{
    return store_value(self, matrix_of(call->out[0]), call->real[0]);
}

static feint_status copy(void *self, const feint_call *call)
{
    return store_product(self, matrix_of(call->out[0]), matrix_of(call->in[0]), ABSENT,
                         call->integer[0] != 0);
}

static feint_status add(void *self, const feint_call *call)
{
    return forward(self, add_kernel, call);
}

static feint_status add_backward(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    FEINT_TRY(store_product(self, all.in_gradient[0], all.out_gradient, ABSENT, true));
    return store_sums(self, all.in_gradient[1], all.out_gradient, ABSENT, true);
}

static feint_status multiply(void *self, const feint_call *call)
{
    return forward(self, product_kernel, call);
}

static feint_status multiply_backward(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    FEINT_TRY(store_product(self, all.in_gradient[0], all.out_gradient, all.in[1], true));
    return store_sums(self, all.in_gradient[1], all.out_gradient, all.in[0], true);
}

static feint_status affine(void *self, const feint_call *call)
{
    return forward(self, affine_kernel, call);
}

static feint_status affine_backward(void *self, const feint_call *call)
{
    return linear_backward(self, affine_kernel, call);
}

static feint_status dropout(void *self, const feint_call *call)
{
    return forward(self, dropout_kernel, call);
}

static feint_status dropout_backward(void *self, const feint_call *call)
{
    return linear_backward(self, dropout_kernel, call);
}

static feint_status map(void *self, const feint_call *call)
{
    return forward(self, map_kernel, call);
}

static feint_status map_backward(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    return launch_backward(self, map_backward_kernel, by_element(self, all.out[0]), &all, 0, 0);
}

static feint_status swish(void *self, const feint_call *call)
{
    return forward(self, swish_kernel, call);
}

static feint_status swish_backward(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    return launch_backward(self, swish_backward_kernel, by_element(self, all.out[0]), &all, 0, 0);
}

static feint_status rotate(void *self, const feint_call *call)
{
    return forward(self, rotate_kernel, call);
}

static feint_status rotate_backward(void *self, const feint_call *call)
{
    return linear_backward(self, rotate_kernel, call);
}

static feint_status gather(void *self, const feint_call *call)
{
    return forward(self, gather_kernel, call);
}

static feint_status gather_backward(void *self, const feint_call *call)
{
    const operands used = {.in = {ABSENT, matrix_of(call->in[1])},
                           .in_gradient = {matrix_of(call->in_gradient[0])},
                           .out_gradient = matrix_of(call->out_gradient)};
    return launch_backward(self, gather_backward_kernel,
                           by_warp(self, used.out_gradient, WARP * GATHER_SPAN), &used, 0, 0);
}

static feint_status gru_cell(void *self, const feint_call *call)
{
    return forward(self, gru_cell_kernel, call);
}

static feint_status gru_cell_backward(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    return launch_backward(self, gru_cell_backward_kernel, by_element(self, all.out[0]), &all, 0,
                           2);
}

static feint_status adam(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    return launch(self, adam_kernel, by_element(self, all.in[0]), &all);
}

const feint_operation element_operations[] = {
    OPERATION(FEINT_OP_FILL, fill, NULL),
    OPERATION(FEINT_OP_COPY, copy, NULL),
    OPERATION(FEINT_OP_ADD, add, add_backward),
    OPERATION(FEINT_OP_MULTIPLY, multiply, multiply_backward),
    OPERATION(FEINT_OP_AFFINE, affine, affine_backward),
    OPERATION(FEINT_OP_DROPOUT, dropout, dropout_backward),
    OPERATION(FEINT_OP_MAP, map, map_backward),
    OPERATION(FEINT_OP_SWISH, swish, swish_backward),
    OPERATION(FEINT_OP_ROTATE, rotate, rotate_backward),
    OPERATION(FEINT_OP_GATHER, gather, gather_backward),
    OPERATION(FEINT_OP_GRU_CELL, gru_cell, gru_cell_backward),
    OPERATION(FEINT_OP_ADAM, adam, NULL),
    {0},
};
