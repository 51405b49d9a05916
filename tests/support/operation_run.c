#include "support/operation_run.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_ELEMENTS = 65, POISON = 0xff /* NaN, or -1 */ };

static int64_t element_size(const buffer *b)
{
    return b->shape.type == FEINT_I64 ? sizeof(int64_t) : sizeof(float);
}

static char *image_row(const buffer *b, int64_t row)
{
    return b->image + (GUARD_ELEMENTS + row * b->view.stride) * element_size(b);
}

void *buffer_element(const buffer *b, int64_t index)
{
    return image_row(b, index / b->shape.columns) + index % b->shape.columns * element_size(b);
}

double buffer_value(const buffer *b, int64_t index)
{
    const void *element = buffer_element(b, index);
    return b->shape.type == FEINT_I64 ? (double)*(const int64_t *)element : *(const float *)element;
}

float gradient_seed(int64_t index)
{
    return (float)(feint_random_lane(7, (uint32_t)index) >> 8) / (1 << 23) - 1;
}

static void note_fault(case_run *t, const char *fault)
{
    if (!t->fault)
        t->fault = fault;
}

static void note_status(case_run *t, feint_status status)
{
    if (status != FEINT_OK)
        note_fault(t, format("failed: %s", error_message()));
}

void case_run_send(case_run *t, buffer *changed)
{
    static uint64_t latest_version;
    if (changed->shape.is_parameter)
        changed->view.version = ++latest_version;
    note_status(t, backend_of(t->backend)
                       ->upload(t->backend->self, changed->device, changed->image, changed->bytes));
}

static void reset(case_run *t, buffer *b)
{
    if (!b->image)
        return;
    const int64_t width = b->shape.columns * element_size(b);
    memset(b->image, POISON, (size_t)b->bytes);
    for (int64_t r = 0; r < b->shape.rows && b->shape.values; r++)
        memcpy(image_row(b, r), (char *)b->shape.values + r * width, (size_t)width);
    case_run_send(t, b);
}

static void reset_gradient(case_run *t, buffer *b)
{
    memset(b->image, POISON, (size_t)b->bytes);
    float *values = (float *)image_row(b, 0);
    for (int64_t i = 0; i < b->shape.rows * b->shape.columns; i++)
        values[i] = gradient_seed(i);
    case_run_send(t, b);
}

static const feint_view *place(case_run *t, buffer *b, operand shape)
{
    if (!shape.type)
        return NULL;
    b->shape = shape;
    b->view = (feint_view){.size = sizeof b->view,
                           .type = shape.type,
                           .rows = shape.rows,
                           .columns = shape.columns,
                           .stride = shape.columns + shape.padding};
    b->bytes = (2 * GUARD_ELEMENTS + shape.rows * b->view.stride) * element_size(b);
    b->image = malloc((size_t)b->bytes);
    assert_non_null(b->image);
    void *memory = NULL;
    assert_ok(backend_of(t->backend)->allocate(t->backend->self, b->bytes, &memory));
    b->device = memory;
    b->view.data = b->device + GUARD_ELEMENTS * element_size(b);
    b->view.host = shape.type == FEINT_I64 ? shape.values : NULL;
    reset(t, b);
    return &b->view;
}

static operand gradient_of(const operand *x)
{
    return (operand){.type = FEINT_F32, .rows = x->rows, .columns = x->columns};
}

static int place_of_gradient(const operation_case *of, int input)
{
    return of->shared >> input & 1 ? __builtin_ctz(of->shared) : input;
}

void case_run_open(case_run *t, stage *backend, const operation_case *of)
{
    *t = (case_run){.backend = backend, .of = of, .call.size = sizeof t->call};
    t->operation = backend_of(backend)->operation(backend->self, of->operation);
    if (!t->operation || (of->gradients && !t->operation->backward))
        note_fault(t, "is missing");
    memcpy(t->call.integer, of->integer, sizeof of->integer);
    memcpy(t->call.real, of->real, sizeof of->real);
    for (int i = 0; i < FEINT_MOST_INPUTS; i++) {
        t->call.in[i] = place(t, &t->in[i], of->in[i]);
        if (of->gradients >> i & 1 && place_of_gradient(of, i) == i)
            place(t, &t->in_gradient[i], gradient_of(&of->in[i]));
    }
    for (int i = 0; i < FEINT_MOST_OUTPUTS; i++)
        t->call.out[i] = place(t, &t->out[i], of->out[i]);
    if (of->gradients) {
        place(t, &t->out_gradient, gradient_of(&of->out[0]));
        reset_gradient(t, &t->out_gradient);
    }
}

static void release(case_run *t, buffer *buffers, int count)
{
    for (buffer *b = buffers; b < buffers + count; b++) {
        if (b->device)
            backend_of(t->backend)->release(t->backend->self, b->device);
        free(b->image);
    }
}

void case_run_close(case_run *t)
{
    release(t, t->in, FEINT_MOST_INPUTS);
    release(t, t->out, FEINT_MOST_OUTPUTS);
    release(t, t->in_gradient, FEINT_MOST_INPUTS);
    release(t, &t->out_gradient, 1);
}

/* Takes over the elements if they are `writable`. All other bytes must be as they were. */
static void fetch(case_run *t, buffer *buffers, int count, bool writable, const char *name)
{
    for (buffer *b = buffers; b < buffers + count && !t->fault; b++) {
        if (!b->image)
            continue;
        char *now = malloc((size_t)b->bytes);
        assert_non_null(now);
        note_status(t,
                    backend_of(t->backend)->download(t->backend->self, now, b->device, b->bytes));
        for (int64_t r = 0; r < b->shape.rows && writable; r++)
            memcpy(image_row(b, r), now + (image_row(b, r) - b->image),
                   (size_t)(b->shape.columns * element_size(b)));
        if (!t->fault && memcmp(now, b->image, (size_t)b->bytes) != 0)
            note_fault(
                t, format("wrote %s %s%d", writable ? "outside" : "to", name, (int)(b - buffers)));
        free(now);
    }
}

void case_run_forward(case_run *t)
{
    for (int i = 0; i < FEINT_MOST_OUTPUTS; i++)
        reset(t, &t->out[i]);
    if (!t->fault)
        note_status(t, t->operation->forward(t->backend->self, &t->call));
    fetch(t, t->out, FEINT_MOST_OUTPUTS, true, "out");
    fetch(t, t->in, FEINT_MOST_INPUTS, false, "in");
}

void case_run_backward(case_run *t, unsigned wanted)
{
    feint_call call = t->call;
    call.out_gradient = &t->out_gradient.view;
    for (int i = 0; i < FEINT_MOST_INPUTS; i++) {
        if (t->in_gradient[i].image)
            reset_gradient(t, &t->in_gradient[i]);
        if (wanted >> i & 1)
            call.in_gradient[i] = &t->in_gradient[place_of_gradient(t->of, i)].view;
    }
    if (!t->fault)
        note_status(t, t->operation->backward(t->backend->self, &call));
    fetch(t, t->in_gradient, FEINT_MOST_INPUTS, true, "in_gradient");
    fetch(t, t->in, FEINT_MOST_INPUTS, false, "in");
    fetch(t, t->out, FEINT_MOST_OUTPUTS, false, "out");
    fetch(t, &t->out_gradient, 1, false, "out_gradient");
}
