/* Operations that reduce along rows or down columns. A long sum is made in parts, which a second
 * launch adds up in order. */
#include "operations.h"

enum { ROWS_PER_PART = 256, ONE_PART_ROWS = 1024, ELEMENTS_PER_PART = 16384 };

/* Runs a kernel that sums the rows of call.in[0] into call.out[0]. */
static feint_status sum_down(gpu *self, kernel *function, operands call)
{
    const matrix to = call.out[0];
    const int64_t rows = call.in[0].rows;
    const layout shape =
        by_column(self, rows > ONE_PART_ROWS ? rows / ROWS_PER_PART : 1, to.columns);
    if (shape.grid.x <= 1)
        return launch(self, function, shape, &call);

    operands last = {.out = {to}, .add = call.add};
    FEINT_TRY(scratch_matrix(self, &self->partial_sums, shape.grid.x, to.columns, &last.in[0]));
    call.out[0] = last.in[0];
    call.add = false;
    FEINT_TRY(launch(self, function, shape, &call));
    return launch(self, sum_down_kernel, by_column(self, 1, to.columns), &last);
}

static feint_status sum_across(gpu *self, const operands *call)
{
    return launch(self, sum_across_kernel, by_row(self, call->in[0]), call);
}

static matrix as_one_row(matrix x)
{
    const int64_t count = x.rows * x.columns;
    return (matrix){.data = x.data, .rows = 1, .columns = count, .stride = count};
}

static feint_status sum_all(gpu *self, matrix to, matrix x, matrix y, bool add)
{
    operands call = {.in = {as_one_row(x), as_one_row(y)}, .out = {to}, .add = add};
    const int64_t parts = least(call.in[0].columns / ELEMENTS_PER_PART, self->most_blocks);
    if (parts > 1) {
        operands first = {.in = {call.in[0], call.in[1]}};
        layout shape = by_row(self, first.in[0]);
        shape.grid.y = (unsigned)parts;
        FEINT_TRY(scratch_matrix(self, &self->partial_sums, 1, parts, &first.out[0]));
        FEINT_TRY(launch(self, sum_across_kernel, shape, &first));
        call.in[0] = first.out[0];
        call.in[1] = ABSENT;
    }
    return sum_across(self, &call);
}

feint_status store_sums(gpu *self, matrix to, matrix x, matrix y, bool add)
{
    if (!to.data || to.rows == 0 || to.columns == 0)
        return FEINT_OK;
    if (to.rows == x.rows && to.columns == x.columns)
        return store_product(self, to, x, y, add);
    if (to.rows == 1 && to.columns == 1)
        return sum_all(self, to, x, y, add);
    const operands call = {.in = {x, y}, .out = {to}, .add = add};
    return to.rows == 1 ? sum_down(self, sum_down_kernel, call) : sum_across(self, &call);
}

/* The shape of out0 tells the sum of everything from that of each row. */
static feint_status sum(void *self, const feint_call *call)
{
    return store_sums(self, matrix_of(call->out[0]), matrix_of(call->in[0]), ABSENT, false);
}

static feint_status sum_backward(void *self, const feint_call *call)
{
    return store_product(self, matrix_of(call->in_gradient[0]), matrix_of(call->out_gradient),
                         ABSENT, true);
}

static feint_status add_rows(void *self, const feint_call *call)
{
    return store_sums(self, matrix_of(call->out[0]), matrix_of(call->in[0]), ABSENT, true);
}

static feint_status add_squares(void *self, const feint_call *call)
{
    const matrix x = matrix_of(call->in[0]);
    return sum_all(self, matrix_of(call->out[0]), x, x, true);
}

/* Launches a team for each row of in0, unless there is nothing in them to choose from. */
static feint_status over_rows(gpu *self, kernel *function, const feint_call *call)
{
    const operands all = operands_of(call);
    return all.in[0].columns > 0 ? launch(self, function, by_row(self, all.in[0]), &all) : FEINT_OK;
}

static feint_status top(void *self, const feint_call *call)
{
    return over_rows(self, top_kernel, call);
}

static feint_status row_min(void *self, const feint_call *call)
{
    return over_rows(self, row_min_kernel, call);
}

static feint_status row_min_backward(void *self, const feint_call *call)
{
    return call->in_gradient[0] ? over_rows(self, row_min_backward_kernel, call) : FEINT_OK;
}

static feint_status cross_entropy(void *self, const feint_call *call)
{
    return over_rows(self, cross_entropy_kernel, call);
}

static feint_status cross_entropy_backward(void *self, const feint_call *call)
{
    const operands all = operands_of(call);
    return launch_backward(self, cross_entropy_backward_kernel, by_element(self, all.in[0]), &all,
                           0, 0);
}

static feint_status layer_norm(void *self, const feint_call *call)
{
    return over_rows(self, layer_norm_kernel, call);
}

static feint_status layer_norm_backward(void *self, const feint_call *call)
{
    operands all = operands_of(call);
    FEINT_TRY(
        launch_backward(self, layer_norm_backward_kernel, by_row(self, all.in[0]), &all, 0, 1));
    FEINT_TRY(store_sums(self, all.in_gradient[3], all.out_gradient, ABSENT, true));
    all.out[0] = all.in_gradient[2];
    all.add = true;
    return sum_down(self, layer_norm_gain_kernel, all);
}

static feint_status rms_norm(void *self, const feint_call *call)
{
    return over_rows(self, rms_norm_kernel, call);
}

static feint_status rms_norm_backward(void *self, const feint_call *call)
{
    operands all = operands_of(call);
    FEINT_TRY(launch_backward(self, rms_norm_backward_kernel, by_row(self, all.in[0]), &all, 0, 0));
    all.out[0] = all.in_gradient[1];
    all.add = true;
    return sum_down(self, rms_norm_gain_kernel, all);
}

const feint_operation row_operations[] = {
    OPERATION(FEINT_OP_SUM, sum, sum_backward),
    OPERATION(FEINT_OP_ROW_SUM, sum, sum_backward),
    OPERATION(FEINT_OP_ADD_ROWS, add_rows, NULL),
    OPERATION(FEINT_OP_ADD_SQUARES, add_squares, NULL),
    OPERATION(FEINT_OP_TOP, top, NULL),
    OPERATION(FEINT_OP_ROW_MIN, row_min, row_min_backward),
    OPERATION(FEINT_OP_CROSS_ENTROPY, cross_entropy, cross_entropy_backward),
    OPERATION(FEINT_OP_SMOOTHED_CROSS_ENTROPY, cross_entropy, cross_entropy_backward),
    OPERATION(FEINT_OP_LAYER_NORM, layer_norm, layer_norm_backward),
    OPERATION(FEINT_OP_RMS_NORM, rms_norm, rms_norm_backward),
    {0},
};
