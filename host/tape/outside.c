/* Operations that leave the device: taps, sums over ranks, and plugins' own. */
#include <string.h>

#include "tape/node.h"

static feint_tensor *tap(const feint_tape *table, const char *name, feint_tensor *x)
{
    tape *t = tape_of(table);
    if (!x || !t->taps.visit || (t->only_tap && !(name && strcmp(name, t->only_tap) == 0)))
        return x;
    whole_of(x)->is_shown = true;
    x = t->taps.visit(t->taps.context, t, name, x);
    if (x)
        whole_of(x)->is_shown = true;
    return x;
}

static void sum_over_ranks(tape *t, const feint_view *values)
{
    if (t->status == FEINT_OK &&
        tape_note(t, ranks_begin_sum(t->ranks, values->data, values->rows * values->columns)))
        t->status = ranks_finish_sums(t->ranks);
}

/* Every rank's loss depends on this rank's x, so their gradients add up. */
static void global_sum_backward(tape *t, node *step)
{
    sum_over_ranks(t, &step->out[0]->gradient);
    bool add;
    const feint_view *gradient = gradient_to_write(t, step->in[0], &add);
    if (gradient)
        run_copy(t, gradient, &step->out[0]->gradient, add);
    t->global_sums--;
}

static feint_tensor *global_sum(const feint_tape *table, feint_tensor *x)
{
    tape *t = tape_of(table);
    if (t->mode.part_of_step)
        return tape_fail(t,
                         "a sum over the whole batch cannot be split; set train.micro_batch = 0");
    if (!t->ranks || !t->ranks->stage)
        return x;
    node *step = node_begin(t, "global_sum", NULL, &x, 1);
    if (!step || !node_output(t, step, ROWS(x), COLUMNS(x)))
        return NULL;
    run_copy(t, &step->out[0]->view, &x->view, false);
    sum_over_ranks(t, &step->out[0]->view);
    step->backward = global_sum_backward;
    feint_tensor *total = node_record(t, step);
    t->global_sums += total && total->watched;
    return total;
}

/* A plugin's operation works on copies in host memory, whatever the device. */
typedef struct custom_call {
    void *self;
    feint_call call;
    feint_view views[FEINT_MOST_INPUTS + 1];
} custom_call;

static feint_view zeros_like(tape *t, const feint_tensor *x)
{
    return dense_view(x->view.type, pool_zeroed(&t->memory, 1, (size_t)view_bytes(&x->view)),
                      ROWS(x), COLUMNS(x));
}

static feint_view host_copy(tape *t, const feint_tensor *x, const feint_view *elements)
{
    feint_view copy = zeros_like(t, x);
    if (t->status == FEINT_OK)
        t->status = device_download(t->device, copy.data, elements->data, view_bytes(&copy));
    copy.host = copy.type == FEINT_I64 ? copy.data : NULL;
    return copy;
}

static void custom_backward(tape *t, node *step)
{
    custom_call *custom = step->context;
    if (!step->operation->backward) {
        (void)tape_fail(t, "the operation %s has no backward pass", step->name);
        return;
    }
    feint_view gradients[FEINT_MOST_INPUTS + 1];
    gradients[step->inputs] = host_copy(t, step->out[0], &step->out[0]->gradient);
    feint_call call = custom->call;
    call.out_gradient = &gradients[step->inputs];
    for (int64_t i = 0; i < step->inputs; i++) {
        gradients[i] = zeros_like(t, step->in[i]);
        call.in_gradient[i] = whole_of(step->in[i])->watched ? &gradients[i] : NULL;
    }
    if (t->status == FEINT_OK)
        t->status = step->operation->backward(custom->self, &call);

    for (int64_t i = 0; i < step->inputs; i++) {
        if (!call.in_gradient[i])
            continue;
        const feint_tensor *change =
            t->table.floats(&t->table, gradients[i].data, gradients[i].rows, gradients[i].columns);
        const feint_view *gradient = gradient_to_add_to(t, step->in[i]);
        if (change && gradient)
            run_copy(t, gradient, &change->view, true);
    }
}

static feint_tensor *custom(const feint_tape *table, const feint_operation *operation, void *self,
                            feint_tensor *const *inputs, int64_t count, int64_t rows,
                            int64_t columns)
{
    tape *t = tape_of(table);
    if (!operation || !operation->name || !operation->forward || count < 0 ||
        count > FEINT_MOST_INPUTS)
        return tape_fail(t, "custom needs a name, a forward pass and at most %d inputs",
                         FEINT_MOST_INPUTS);
    char types[FEINT_MOST_INPUTS];
    for (int64_t i = 0; i < count; i++)
        types[i] = inputs[i] && inputs[i]->view.type == FEINT_I64 ? 'i' : 'f';
    node *step = node_begin(t, operation->name, types, inputs, count);
    if (!step || !node_output(t, step, rows, columns))
        return NULL;

    custom_call *made = pool_take(&t->memory, sizeof *made);
    *made = (custom_call){self, {.size = sizeof(feint_call), .out = {&made->views[count]}}, {{0}}};
    for (int64_t i = 0; i < count; i++) {
        made->views[i] = host_copy(t, step->in[i], &step->in[i]->view);
        made->call.in[i] = &made->views[i];
    }
    const feint_view *result = &step->out[0]->view;
    made->views[count] = zeros_like(t, step->out[0]);
    if (t->status == FEINT_OK && tape_note(t, operation->forward(self, &made->call)))
        t->status =
            device_upload(t->device, result->data, made->views[count].data, view_bytes(result));
    step->operation = operation;
    step->context = made;
    step->backward = custom_backward;
    return node_record(t, step);
}

void install_outside(feint_tape *table)
{
    table->tap = tap;
    table->global_sum = global_sum;
    table->custom = custom;
}
