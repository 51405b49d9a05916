#include "tape/node.h"

/* Gives a whole tensor's gradient its memory, which is not initialised. */
static bool place_gradient(tape *t, feint_tensor *whole)
{
    if (whole->gradient.data)
        return true;
    if (whole->parameter) {
        (void)tape_fail(t, "the parameters have no room for gradients");
        return false;
    }
    whole->gradient =
        dense_view(FEINT_F32, group_gradient_memory(t, whole), ROWS(whole), COLUMNS(whole));
    return whole->gradient.data ||
           tape_note(t, arena_take(&t->arena, view_bytes(&whole->view), &whole->gradient.data));
}

const feint_view *gradient_to_add_to(tape *t, feint_tensor *x)
{
    feint_tensor *whole = whole_of(x);
    if (!whole->watched || t->status != FEINT_OK || !place_gradient(t, whole))
        return NULL;
    if (!whole->has_gradient)
        run_fill(t, &whole->gradient, 0);
    whole->has_gradient = true;
    if (x->whole)
        x->gradient = view_block(whole->gradient, 0, ROWS(x), x->offset, COLUMNS(x));
    return &x->gradient;
}

const feint_view *gradient_to_write(tape *t, feint_tensor *x, bool *add)
{
    *add = x->whole || x->has_gradient;
    if (!*add && x->watched)
        x->has_gradient = true;
    return gradient_to_add_to(t, x);
}

void backward_by_kernel(tape *t, node *step)
{
    for (int64_t i = 0; i < step->inputs; i++)
        if (step->in[i] && !step->call.in_gradient[i])
            step->call.in_gradient[i] = gradient_to_add_to(t, step->in[i]);
    step->call.out_gradient = &step->out[0]->gradient;
    if (t->status == FEINT_OK)
        t->status = device_backward(t->device, step->operation, &step->call);
}

/* Frees an operation's results, which the rest of the backward pass does not read. */
static void release_results(tape *t, const node *step)
{
    for (int64_t i = 0; i < step->inputs; i++)
        if (step->in[i])
            whole_of(step->in[i])->readers--;
    feint_tensor *result = step->out[0];
    if (result->gradient.data && !group_gradient_memory(t, result))
        arena_give_back(&t->arena, result->gradient.data, view_bytes(&result->view));
    for (int i = 0; i < FEINT_MOST_OUTPUTS && step->out[i]; i++)
        arena_give_back(&t->arena, step->out[i]->view.data, view_bytes(&step->out[i]->view));
}

feint_status tape_backward(tape *t, feint_tensor *loss, bool ends_step)
{
    if (!loss || loss->view.type != FEINT_F32 || !has_shape(loss, 1, 1))
        (void)tape_fail(t, "a loss must be one number");
    if (t->status != FEINT_OK)
        return t->status;
    bool add;
    const feint_view *seed = gradient_to_write(t, loss, &add);
    if (seed)
        run_fill(t, seed, 1);

    buckets pending = buckets_begin(t);
    for (node *step = t->last_node; step && t->status == FEINT_OK; step = step->previous) {
        /* A group must see all its products, even those that the loss does not depend on. */
        if (step->out[0]->has_gradient || step->out[0]->group)
            step->backward(t, step);
        release_results(t, step);
        if (ends_step && t->ranks->stage)
            buckets_send_ready(t, &pending);
    }
    t->last_node = NULL;
    if (ends_step)
        buckets_finish(t, &pending);
    return t->status;
}
