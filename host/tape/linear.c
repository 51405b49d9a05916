/* Products with a weight. A recurrent model uses one weight at every time step, and one tall
 * product is much faster than many flat ones. So the products of one parameter form a group, whose
 * results' gradients lie stacked in one tensor: the weight's gradient is then a single product, and
 * so are the inputs' when the results' are all known at once. */
#include "tape/node.h"

typedef struct product_group {
    struct product_group *next; /* of the same parameter */
    feint_tensor *weight, *bias;
    node *latest; /* each product's `context` is the one before */
    int64_t rows, uses, uses_left;
    feint_tensor *inputs, *result_gradients; /* stacked */
} product_group;

enum { PLAIN, TRANSPOSED };

static void multiply(tape *t, const feint_view *to, bool add, const feint_view *a, int a_form,
                     const feint_view *b, int b_form, const feint_view *bias)
{
    tape_launch(t, t->device->kernels[KERNEL_MATMUL],
                &(feint_call){.in = {a, b, bias}, .out = {to}, .integer = {a_form, b_form, add}});
}

/* How the forward pass reads the weight. */
static int weight_form(const node *step)
{
    return (int)step->call.integer[1];
}

static void input_gradient(tape *t, const node *step)
{
    bool add;
    const feint_view *gradient = gradient_to_write(t, step->in[0], &add);
    if (gradient)
        multiply(t, gradient, add, &step->out[0]->gradient, PLAIN, &step->in[1]->view,
                 !weight_form(step), NULL);
}

static void weight_gradients(tape *t, const node *step, const feint_view *inputs,
                             const feint_view *result_gradients)
{
    bool add;
    const feint_view *gradient = gradient_to_write(t, step->in[1], &add);
    if (gradient && weight_form(step) == TRANSPOSED)
        multiply(t, gradient, add, result_gradients, TRANSPOSED, inputs, PLAIN, NULL);
    else if (gradient)
        multiply(t, gradient, add, inputs, TRANSPOSED, result_gradients, PLAIN, NULL);
    if (step->in[2] && (gradient = gradient_to_add_to(t, step->in[2])))
        tape_launch(t, t->device->kernels[KERNEL_ADD_ROWS],
                    &(feint_call){.in = {result_gradients}, .out = {gradient}});
}

/* One product's rows in a tensor that stacks the whole group's. */
static feint_view rows_in(const feint_tensor *stack, const feint_tensor *result)
{
    return view_block(stack->view, result->group_row, ROWS(result), 0, COLUMNS(stack));
}

void *group_gradient_memory(tape *t, feint_tensor *result)
{
    product_group *group = result->group;
    if (!group || group->uses == 1)
        return NULL;
    if (!group->result_gradients)
        group->result_gradients = tape_tensor(t, FEINT_F32, group->rows, COLUMNS(result));
    return group->result_gradients ? rows_in(group->result_gradients, result).data : NULL;
}

static bool all_results_have_gradients(const product_group *group)
{
    for (const node *use = group->latest; use; use = use->context)
        if (use->out[0]->readers > 0 || !use->out[0]->has_gradient)
            return false;
    return true;
}

static void stacked_input_gradients(tape *t, const product_group *group)
{
    /* `group->inputs` is not filled yet, so it holds the inputs' gradients for now. */
    multiply(t, &group->inputs->view, false, &group->result_gradients->view, PLAIN,
             &group->weight->view, !weight_form(group->latest), NULL);
    for (const node *use = group->latest; use; use = use->context) {
        const feint_view rows = rows_in(group->inputs, use->out[0]);
        bool add;
        const feint_view *gradient = gradient_to_write(t, use->in[0], &add);
        if (gradient)
            run_copy(t, gradient, &rows, add);
    }
}

/* Copies a product's input to the stack; after the last, computes the weight's gradient. */
static void stack_input(tape *t, const node *use, product_group *group)
{
    const feint_view rows = rows_in(group->inputs, use->out[0]);
    run_copy(t, &rows, &use->in[0]->view, false);
    if (--group->uses_left > 0)
        return;
    const feint_view *stacks[] = {&group->inputs->view, &group->result_gradients->view};
    weight_gradients(t, use, stacks[0], stacks[1]);
    for (int i = 0; i < COUNT_OF(stacks); i++)
        arena_give_back(&t->arena, stacks[i]->data, view_bytes(stacks[i]));
}

static void grouped_backward(tape *t, const node *step, product_group *group)
{
    if (step == group->latest) {
        group->inputs = tape_tensor(t, FEINT_F32, group->rows, COLUMNS(step->in[0]));
        if (group->inputs && all_results_have_gradients(group)) {
            stacked_input_gradients(t, group);
            for (const node *use = step; use; use = use->context)
                stack_input(t, use, group);
        }
    }
    if (group->inputs && group->uses_left > 0) {
        input_gradient(t, step);
        stack_input(t, step, group);
    }
}

static void linear_backward(tape *t, node *step)
{
    feint_tensor *result = step->out[0];
    if (!gradient_to_add_to(t, result))
        return;
    if (result->group && result->group->uses > 1) {
        grouped_backward(t, step, result->group);
    } else {
        input_gradient(t, step);
        weight_gradients(t, step, &step->in[0]->view, &result->gradient);
    }
}

/* Equal slices of a parameter are one weight, though they are different tensors. */
static bool same_elements(const feint_tensor *a, const feint_tensor *b)
{
    return a && b ? a->view.data == b->view.data && has_shape(a, ROWS(b), COLUMNS(b)) : a == b;
}

static void join_group(tape *t, node *step)
{
    feint_tensor *weight = step->in[1], *bias = step->in[2], *result = step->out[0];
    parameter *owner = whole_of(weight)->parameter;
    if (!owner || !owner->tensor.watched || (bias && !whole_of(bias)->parameter))
        return;
    product_group *group = owner->groups;
    while (group && !(same_elements(group->weight, weight) && same_elements(group->bias, bias) &&
                      weight_form(group->latest) == weight_form(step)))
        group = group->next;
    if (!group) {
        group = pool_take(&t->memory, sizeof *group);
        *group = (product_group){.next = owner->groups, .weight = weight, .bias = bias};
        owner->groups = group;
    }
    step->context = group->latest;
    group->latest = step;
    result->group = group;
    result->group_row = group->rows;
    group->rows += ROWS(result);
    group->uses_left = ++group->uses;
}

/* A weight, brought up to date if it is rows of a table. A gradient that is a set of rows can only
 * be reached by `gather`, which then makes a copy. */
static feint_tensor *awake(tape *t, feint_tensor *rows)
{
    if (!rows || !is_in_table(rows))
        return rows;
    feint_tensor *whole = whole_of(rows);
    if (COLUMNS(rows) != COLUMNS(whole)) /* refused when the product is recorded */
        return rows;
    if (!t->parameters.gradients_by_row || !needs_gradient(t, whole)) {
        if (t->tables.before_reading)
            tape_note(t, t->tables.before_reading(t->tables.context, whole->parameter, NULL, 0));
        return rows;
    }
    int64_t *ids = pool_zeroed(&t->memory, ROWS(rows), sizeof *ids);
    for (int64_t i = 0; i < ROWS(rows); i++)
        ids[i] = rows->offset / COLUMNS(whole) + i;
    return t->table.gather(&t->table, whole, t->table.integers(&t->table, ids, ROWS(rows), 1));
}

node *product_begin(tape *t, feint_tensor *x, feint_tensor *weight, bool transposed,
                    feint_tensor *bias)
{
    node *step =
        node_begin_kernel(t, KERNEL_MATMUL, INPUTS(x, awake(t, weight), tensor_dense(t, bias)));
    if (!step)
        return NULL;
    weight = step->in[1];
    const int64_t inputs = transposed ? COLUMNS(weight) : ROWS(weight);
    const int64_t outputs = transposed ? ROWS(weight) : COLUMNS(weight);
    step->name = transposed ? "linear" : "matmul";
    if (!node_requires(t, step, COLUMNS(x) == inputs && (!bias || has_shape(bias, 1, outputs)),
                       transposed ? "x [R, I], weight [O, I] and bias [1, O]"
                                  : "x [R, I], weight [I, O] and bias [1, O]"))
        return NULL;
    step->call.integer[1] = transposed;
    step->backward = linear_backward;
    return node_output(t, step, ROWS(x), outputs) ? step : NULL;
}

feint_tensor *product_record(tape *t, node *step)
{
    feint_tensor *result = node_record(t, step);
    if (result && result->watched)
        join_group(t, step);
    return result;
}

feint_tensor *product_run(tape *t, node *step)
{
    if (!step)
        return NULL;
    tape_launch(t, step->operation, &step->call);
    return product_record(t, step);
}

static feint_tensor *linear(const feint_tape *table, feint_tensor *x, feint_tensor *weight,
                            feint_tensor *bias)
{
    return product_run(tape_of(table), product_begin(tape_of(table), x, weight, true, bias));
}

static feint_tensor *matmul(const feint_tape *table, feint_tensor *x, feint_tensor *weight,
                            feint_tensor *bias)
{
    return product_run(tape_of(table), product_begin(tape_of(table), x, weight, false, bias));
}

void install_linear(feint_tape *table)
{
    table->linear = linear;
    table->matmul = matmul;
}
