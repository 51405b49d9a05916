#include "train/optimizer.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "tape/mapping.h"

feint_tensor *optimizer_state(optimizer *owner, const char *name, int32_t type, int64_t rows,
                              int64_t columns)
{
    tape *t = owner->tape;
    feint_tensor *x = pool_zeroed(&owner->memory, 1, sizeof *x);
    x->view =
        dense_view(type == FEINT_I64 ? FEINT_I64 : FEINT_F32, NULL, MAX(rows, 0), MAX(columns, 0));
    if (t->status == FEINT_OK)
        t->status = device_allocate(t->device, view_bytes(&x->view), &x->view.data);
    if (t->status != FEINT_OK)
        return NULL;
    if (x->view.type == FEINT_F32)
        tape_fill(t, x, 0); /* zero already, but a host commits memory only when it is written */
    x->view.host = type == FEINT_I64 && t->device->host_memory ? x->view.data : NULL;
    LIST_PUSH(owner->state,
              (named_view){pool_format(&owner->memory, "state/%s", name), &x->view, false});
    return x;
}

static feint_tensor *state(const feint_training *training, const char *name, int32_t type,
                           int64_t rows, int64_t columns)
{
    return optimizer_state((optimizer *)training, name, type, rows, columns);
}

static void assign(const feint_training *training, feint_tensor *to, feint_tensor *from)
{
    tape_assign(((const optimizer *)training)->tape, to, from, false);
}

static const feint_operation *operation(const feint_training *training, const char *name)
{
    const device *on = ((const optimizer *)training)->tape->device;
    return on->backend->operation(on->stage->self, name);
}

static void launch(const feint_training *training, const feint_operation *which,
                   const feint_launch *given)
{
    feint_call call = {0};
    for (int i = 0; i < FEINT_MOST_INPUTS; i++)
        call.in[i] = given->in[i] ? &given->in[i]->view : NULL;
    for (int i = 0; i < FEINT_MOST_OUTPUTS; i++)
        call.out[i] = given->out[i] ? &given->out[i]->view : NULL;
    memcpy(call.integer, given->integer, sizeof call.integer);
    memcpy(call.real, given->real, sizeof call.real);
    tape_launch(((const optimizer *)training)->tape, which, &call);
}

static void *elements(const feint_training *training, feint_tensor *x)
{
    return x && ((const optimizer *)training)->tape->device->host_memory ? x->view.data : NULL;
}

static void add_weights(optimizer *to, const char *name, uint32_t shape, feint_view values,
                        parameter *single)
{
    values.version = 0; /* the optimizer changes them under any packed copy */
    LIST_PUSH(
        to->weights,
        (weights_entry){.table = {.size = sizeof(feint_weights), .shape = shape, .name = name},
                        .parameter = single,
                        .values = {.view = values}});
}

static void list_weights(optimizer *started)
{
    const tape *t = started->tape;
    const bool in_blocks = started->plugin->flags & FEINT_OPTIMIZER_ELEMENTWISE;
    for (uint32_t shape = FEINT_MATRIX; in_blocks && shape < FEINT_TABLE; shape++) {
        const feint_view block = parameters_block(t, shape, false).view;
        if (block.columns > 0)
            add_weights(started, shape == FEINT_MATRIX ? "matrices" : "vectors", shape, block,
                        NULL);
    }
    for (int64_t i = 0; i < t->parameters.list.count; i++) {
        parameter *each = t->parameters.list.items[i];
        if (!in_blocks || each->shape == FEINT_TABLE)
            add_weights(started, each->name, each->shape, each->tensor.view, each);
    }

    const feint_weights **list =
        pool_zeroed(&started->memory, started->weights.count, sizeof *list);
    for (int64_t i = 0; i < started->weights.count; i++) {
        weights_entry *entry = &started->weights.items[i];
        entry->table.values = &entry->values;
        entry->table.gradient = &entry->gradient;
        list[i] = &entry->table;
    }
    started->table.weights = list;
    started->table.count = started->weights.count;
}

static feint_status catch_up(void *context, const parameter *table, const int64_t *rows,
                             int64_t count)
{
    optimizer *started = context;
    int64_t index = 0;
    while (started->weights.items[index].parameter != table)
        index++;
    return CALL(started->stage,
                started->plugin->catch_up(started->stage->self, &started->table, index, rows, count,
                                          started->steps_taken));
}

feint_status optimizer_start(optimizer *started, stage *instance, tape *t, int64_t planned_steps)
{
    started->table = (feint_training){.size = sizeof(feint_training),
                                      .tape = &t->table,
                                      .steps = planned_steps,
                                      .state = state,
                                      .assign = assign,
                                      .operation = operation,
                                      .launch = launch,
                                      .elements = elements};
    started->stage = instance;
    started->plugin = plugin_interface(instance->plugin, FEINT_OPTIMIZER);
    started->tape = t;
    FEINT_TRY(tape_begin(t, (tape_mode){0}));
    FEINT_TRY(parameters_unmap(t));
    list_weights(started);
    FEINT_TRY(TAPE_CALL(t, instance, started->plugin->start(instance->self, &started->table)));

    if (t->device->host_memory && started->plugin->lets_rows_sleep && started->plugin->catch_up)
        ASK(instance, started->rows_sleep = started->plugin->lets_rows_sleep(instance->self));
    if (started->rows_sleep)
        t->tables = (table_hook){catch_up, started};
    return parameters_add_gradients(t, started->rows_sleep && !t->ranks->stage);
}

void optimizer_free(optimizer *started)
{
    if (!started->tape)
        return;
    started->tape->tables = (table_hook){0};
    for (int64_t i = 0; i < started->state.count; i++)
        device_release(started->tape->device, started->state.items[i].view->data);
    free(started->state.items);
    free(started->weights.items);
    pool_free(&started->memory);
}

feint_status optimizer_step(optimizer *started)
{
    tape *t = started->tape;
    for (int64_t i = 0; i < started->weights.count; i++) {
        weights_entry *entry = &started->weights.items[i];
        const parameter *single = entry->parameter;
        entry->gradient.view =
            single ? single->tensor.gradient : parameters_block(t, entry->table.shape, true).view;
        if (single && single->shape == FEINT_TABLE && t->parameters.gradients_by_row) {
            entry->gradient.view.rows = single->rows.count;
            entry->table.rows =
                t->table.integers(&t->table, single->rows.items, single->rows.count, 1);
        }
    }
    t->mode = (tape_mode){0};
    const feint_status status = TAPE_CALL(
        t, started->stage,
        started->plugin->step(started->stage->self, &started->table, started->steps_taken + 1));
    started->steps_taken++;
    parameters_touch(t);
    return status;
}

feint_status optimizer_wake_rows(optimizer *started)
{
    tape *t = started->tape;
    FEINT_TRY(tape_begin(t, (tape_mode){0}));
    for (int64_t i = 0; started->rows_sleep && i < t->parameters.list.count; i++)
        if (t->parameters.list.items[i]->shape == FEINT_TABLE)
            FEINT_TRY(catch_up(started, t->parameters.list.items[i], NULL, 0));
    return t->status;
}
