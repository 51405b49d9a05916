#include "tape/node.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define KERNEL_INPUTS(name, inputs) {inputs, sizeof(inputs) - 1},
static const struct {
    const char *types;
    int64_t count;
} kernel_inputs[] = {KERNELS(KERNEL_INPUTS)};

/* NULL if the input suits its letter; else what it should be. */
static const char *mismatch(feint_tensor *x, char letter)
{
    if (!x)
        return letter == 'F' || letter == 'I' ? NULL : "a tensor, not NULL";
    if (whole_of(x)->is_released)
        return "a tensor that has not been released";
    switch (letter) {
    case 's':
        return x->is_segments ? NULL : "segments";
    case 'i':
    case 'I':
        return x->view.type == FEINT_I64 ? NULL : "integers";
    default:
        return x->view.type == FEINT_F32 ? NULL : "floats";
    }
}

static node *begin(tape *t, const char *name, const char *types, feint_tensor *const *inputs,
                   int64_t count, bool any_stride)
{
    if (t->status != FEINT_OK)
        return NULL;
    node *step = pool_take(&t->memory, sizeof *step + (size_t)count * sizeof *inputs);
    *step = (node){.name = name, .in = (feint_tensor **)(step + 1), .inputs = count};
    for (int64_t i = 0; i < count; i++) {
        const char *wanted = mismatch(inputs[i], types ? types[i] : 'f');
        if (wanted)
            return tape_fail(t, "%s: input %" PRId64 " must be %s", name, i + 1, wanted);
        step->in[i] = any_stride ? inputs[i] : tensor_dense(t, inputs[i]);
        if (step->in[i] && i < FEINT_MOST_INPUTS)
            step->call.in[i] = &step->in[i]->view;
    }
    return t->status == FEINT_OK ? step : NULL;
}

node *node_begin(tape *t, const char *name, const char *types, feint_tensor *const *inputs,
                 int64_t count)
{
    return begin(t, name, types, inputs, count, !types);
}

node *node_begin_kernel(tape *t, kernel which, feint_tensor *const *inputs)
{
    if (!t->device)
        return tape_fail(t, "`build` may only declare parameters");
    const feint_operation *operation = t->device->kernels[which];
    node *step = begin(t, operation->name, kernel_inputs[which].types, inputs,
                       kernel_inputs[which].count, which == KERNEL_MATMUL);
    if (step) {
        step->operation = operation;
        step->backward = backward_by_kernel;
    }
    return step;
}

bool node_requires(tape *t, const node *step, bool holds, const char *rule)
{
    if (holds)
        return true;
    const char *shapes = "";
    for (int64_t i = 0; i < MIN(step->inputs, FEINT_MOST_INPUTS); i++)
        if (step->in[i])
            shapes = pool_format(&t->memory, "%s [%" PRId64 ", %" PRId64 "]", shapes,
                                 ROWS(step->in[i]), COLUMNS(step->in[i]));
    (void)tape_fail(t, "%.*s needs %s, and got%s", (int)strcspn(step->name, "/"), step->name, rule,
                    shapes);
    return false;
}

bool node_output(tape *t, node *step, int64_t rows, int64_t columns)
{
    int place = 0;
    while (step->out[place])
        place++;
    feint_tensor *made = tape_tensor(t, FEINT_F32, rows, columns);
    step->out[place] = made;
    step->call.out[place] = made ? &made->view : NULL;
    return made;
}

static bool may_read_table(const tape *t, const node *step, int64_t input)
{
    if (step->operation == t->device->kernels[KERNEL_GATHER])
        return !step->in[input]->whole;
    return step->operation == t->device->kernels[KERNEL_MATMUL] && input == 1 &&
           COLUMNS(step->in[1]) == COLUMNS(whole_of(step->in[1]));
}

feint_tensor *node_record(tape *t, node *step)
{
    bool watched = false;
    for (int64_t i = 0; i < step->inputs; i++) {
        const feint_tensor *whole = step->in[i] ? whole_of(step->in[i]) : NULL;
        watched = watched || (whole && whole->watched);
        if (whole && is_in_table(step->in[i]) && !may_read_table(t, step, i))
            return tape_fail(t,
                             "only gather may read the table %s, as a whole, or linear as its "
                             "weight; declare it as a matrix",
                             whole->parameter->name);
    }
    if (t->status != FEINT_OK)
        return NULL;
    if (watched && t->mode.recording) {
        for (int64_t i = 0; i < step->inputs; i++)
            if (step->in[i])
                whole_of(step->in[i])->readers++;
        step->out[0]->watched = true;
        step->previous = t->last_node;
        t->last_node = step;
    }
    return step->out[0];
}

feint_tensor *node_run(tape *t, node *step, int64_t rows, int64_t columns)
{
    if (!node_output(t, step, rows, columns))
        return NULL;
    tape_launch(t, step->operation, &step->call);
    return node_record(t, step);
}

bool all_below(const feint_view *integers, int64_t bound)
{
    bool below = true;
    for (int64_t i = 0; integers->host && i < integers->rows * integers->columns; i++)
        below &= (uint64_t)integers->host[i] < (uint64_t)bound;
    return below;
}

int64_t segment_entries(const feint_tensor *segments)
{
    const feint_segment *each = (const feint_segment *)segments->view.host;
    return ROWS(segments) ? each[ROWS(segments) - 1].first + each[ROWS(segments) - 1].count : 0;
}

int64_t segment_keys(const feint_tensor *segments)
{
    const feint_segment *each = (const feint_segment *)segments->view.host;
    int64_t keys = 0;
    for (int64_t i = 0; i < ROWS(segments); i++)
        keys = MAX(keys, each[i].key + each[i].count);
    return keys;
}
