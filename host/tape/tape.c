#include <feint/random.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tape/mapping.h"
#include "tape/node.h"

/* Far beyond any device, and small enough that no size in bytes overflows. */
#define MOST_ELEMENTS (INT64_C(1) << 36)

enum { BATCH_BYTES_PER_PARAMETER = 128 }; /* more than a usual batch takes */

tape *tape_new(void)
{
    tape *t = allocate(1, sizeof *t);
    t->table.size = sizeof t->table;
    install_parameters(&t->table);
    install_constants(&t->table);
    install_shapes(&t->table);
    install_linear(&t->table);
    install_epilogue(&t->table);
    install_arithmetic(&t->table);
    install_attention(&t->table);
    install_self_attention(&t->table);
    install_recurrence(&t->table);
    install_outside(&t->table);
    install_release(&t->table);
    return t;
}

feint_status tape_attach(tape *t, const device *on, const ranks *group)
{
    t->device = t->arena.device = on;
    t->ranks = group;
    FEINT_TRY(parameters_fix(t));
    return arena_reserve(&t->arena, parameters_count_elements(t) * BATCH_BYTES_PER_PARAMETER);
}

void tape_free(tape *t)
{
    if (!t)
        return;
    parameters_free(t);
    arena_free(&t->arena);
    pool_free(&t->memory);
    free(t);
}

feint_status tape_begin(tape *t, tape_mode mode)
{
    t->mode = mode;
    t->last_node = NULL;
    t->newest = NULL;
    t->tensors_made = 0;
    t->dropout_sites = 0;
    t->global_sums = 0;
    for (int64_t i = 0; i < t->parameters.list.count; i++) {
        parameter *weights = t->parameters.list.items[i];
        weights->groups = NULL;
        weights->tensor.readers = 0;
        weights->tensor.watched = mode.parameter_gradients;
    }
    pool_reset(&t->memory);
    return t->status = arena_reset(&t->arena);
}

bool tape_note(tape *t, feint_status status)
{
    if (t->status == FEINT_OK)
        t->status = status;
    return t->status == FEINT_OK;
}

feint_status tape_outcome(tape *t, const stage *called, feint_status status)
{
    if (t->status == FEINT_OK)
        return status;
    return fail(t->status, "in the %s plugin '%s': %s", called->plugin->about->kind,
                called->plugin->about->name, error_message());
}

int64_t next_dropout_key(tape *t)
{
    return (int64_t)feint_random_key(t->mode.random_key, t->dropout_sites++);
}

feint_tensor *tensor_over(tape *t, feint_view view)
{
    feint_tensor *x = pool_take(&t->memory, sizeof *x);
    *x = (feint_tensor){.view = view};
    return x;
}

feint_tensor *tape_tensor(tape *t, uint32_t type, int64_t rows, int64_t columns)
{
    if (!t->parameters.fixed)
        return tape_fail(t, "`build` may only declare parameters");
    if (rows < 0 || columns < 0 || MAX(rows, columns) > MOST_ELEMENTS ||
        (double)rows * (double)columns > (double)MOST_ELEMENTS)
        return tape_fail(
            t, "a tensor cannot be [%" PRId64 ", %" PRId64 "]; the limit is 2^36 elements", rows,
            columns);
    feint_view view = dense_view(type, NULL, rows, columns);
    if (t->status != FEINT_OK ||
        !tape_note(t, arena_take(&t->arena, view_bytes(&view), &view.data)))
        return NULL;
    if (type == FEINT_I64 && t->device->host_memory)
        view.host = view.data;
    feint_tensor *x = tensor_over(t, view);
    x->older = t->newest;
    x->number = t->tensors_made++;
    return t->newest = x;
}

void tape_launch(tape *t, const feint_operation *operation, feint_call *call)
{
    call->size = sizeof *call;
    if (t->status == FEINT_OK)
        t->status = device_forward(t->device, operation, call);
}

void run_fill(tape *t, const feint_view *to, double value)
{
    tape_launch(t, t->device->kernels[KERNEL_FILL], &(feint_call){.out = {to}, .real = {value}});
}

void run_copy(tape *t, const feint_view *to, const feint_view *from, bool add)
{
    tape_launch(t, t->device->kernels[KERNEL_COPY],
                &(feint_call){.in = {from}, .out = {to}, .integer = {add}});
}

void tape_fill(tape *t, feint_tensor *x, double value)
{
    if (x)
        run_fill(t, &x->view, value);
}

void tape_assign(tape *t, feint_tensor *to, feint_tensor *from, bool add)
{
    const node *step = node_begin(t, "assign", NULL, INPUTS(to, from), 2);
    if (step && node_requires(t, step, has_shape(to, ROWS(from), COLUMNS(from)), "equal shapes"))
        run_copy(t, &to->view, &from->view, add);
}

void tape_add_squares(tape *t, feint_tensor *total, feint_tensor *x)
{
    if (total && x)
        tape_launch(t, t->device->kernels[KERNEL_ADD_SQUARES],
                    &(feint_call){.in = {&x->view}, .out = {&total->view}});
}

static const void *read_elements(tape *t, feint_tensor *x, uint32_t type)
{
    if (!x || x->view.type != type || whole_of(x)->is_released)
        return tape_fail(t, "a result is missing, or of the wrong type");
    x = tensor_dense(t, x);
    if (t->status != FEINT_OK || !tape_note(t, parameters_check_mapped(t)))
        return NULL;
    whole_of(x)->is_shown = true;
    if (x->view.host)
        return x->view.host;
    if (t->device->host_memory)
        return x->view.data;
    void *copy = pool_take(&t->memory, (size_t)view_bytes(&x->view));
    return tape_note(t, device_download(t->device, copy, x->view.data, view_bytes(&x->view)))
               ? copy
               : NULL;
}

const float *tape_read(tape *t, feint_tensor *x)
{
    return read_elements(t, x, FEINT_F32);
}

const int64_t *tape_read_integers(tape *t, feint_tensor *x)
{
    return read_elements(t, x, FEINT_I64);
}

feint_tensor *tape_watch(tape *t, feint_tensor *x)
{
    x = tensor_dense(t, x);
    if (!x)
        return NULL;
    feint_tensor *leaf = tensor_over(t, x->view);
    leaf->watched = true;
    return leaf;
}

feint_tensor *tape_gradient(tape *t, feint_tensor *x)
{
    const feint_view *gradient = x ? gradient_to_add_to(t, x) : NULL;
    return gradient ? tensor_over(t, *gradient) : tape_fail(t, "that tensor has no gradient");
}

feint_tensor *tape_top(tape *t, feint_tensor *x, int64_t k, feint_tensor **log_probabilities)
{
    node *step = node_begin_kernel(t, KERNEL_TOP, INPUTS(x));
    if (!step || !node_requires(t, step, k >= 1 && k <= COLUMNS(x), "at least k columns"))
        return NULL;
    feint_tensor *columns = tape_tensor(t, FEINT_I64, ROWS(x), k);
    if (log_probabilities && (*log_probabilities = tape_tensor(t, FEINT_F32, ROWS(x), k)))
        step->call.out[1] = &(*log_probabilities)->view;
    if (t->status != FEINT_OK)
        return NULL;
    step->call.out[0] = &columns->view;
    tape_launch(t, step->operation, &step->call);
    return columns;
}
