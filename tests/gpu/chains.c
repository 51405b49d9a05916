#include "gpu/chains.h"

#include <feint/random.h>
#include <math.h>

enum { SEGMENTS = 4, ENTRIES = 9, MATRICES = 6, ROUND_OPERATIONS = 10, WIDEST = 260 };

/* A matrix may start a row late, so that equal memory is in other rows. */
enum { MATRIX_ROWS = ENTRIES + 1, ALL_ROWS = MATRICES * MATRIX_ROWS };

static const struct integers {
    feint_segment segments[3][SEGMENTS];
    int64_t ids[ENTRIES];
} integers = {
    {{{0, 3, 0}, {3, 1, 3}, {4, 3, 4}, {7, 2, 7}},
     {{0, 1, 0}, {1, 0, 1}, {1, 5, 1}, {6, 3, 6}},  /* other bounds */
     {{0, 3, 6}, {3, 1, 5}, {4, 3, 2}, {7, 2, 0}}}, /* other keys */
    {8, 0, 3, 3, 1, 7, 2, 5, 4},
};

typedef struct sequence {
    stage *backend;
    int64_t width;
    float *values;            /* [ALL_ROWS, width] */
    float *kept;              /* [ENTRIES, 2], for a layer norm */
    struct integers *indices; /* on the device */
    uint64_t key;
    uint32_t draws;
    uint32_t taken; /* a bit for each matrix that the next operation has */
} sequence;

static int64_t draw(sequence *self, int64_t bound)
{
    return feint_random_below(self->key, self->draws++, bound);
}

static feint_view floats_at(float *data, int64_t rows, int64_t columns)
{
    return (feint_view){sizeof(feint_view), FEINT_F32, data, NULL, rows, columns, columns, 0};
}

static feint_view integers_at(void *data, const void *host, int64_t rows, int64_t columns)
{
    return (feint_view){sizeof(feint_view), FEINT_I64, data, host, rows, columns, columns, 0};
}

/* The operands of one operation never overlap. */
static feint_view take(sequence *self, int64_t rows)
{
    int64_t matrix = draw(self, MATRICES);
    while (self->taken >> matrix & 1)
        matrix = (matrix + 1) % MATRICES;
    self->taken |= 1U << matrix;
    const int64_t first = matrix * MATRIX_ROWS + (draw(self, 8) == 0);
    return floats_at(self->values + first * self->width, rows, self->width);
}

static void run(sequence *self, const char *name, feint_call call)
{
    const feint_operation *found = backend_of(self->backend)->operation(self->backend->self, name);
    call.size = sizeof call;
    assert_ok((call.out_gradient ? found->backward : found->forward)(self->backend->self, &call));
}

static void upload(sequence *self, void *to, const void *from, int64_t bytes)
{
    assert_ok(backend_of(self->backend)->upload(self->backend->self, to, from, bytes));
}

static void upload_random_rows(sequence *self, float *to, int64_t rows)
{
    static float values[ALL_ROWS * WIDEST];
    for (int64_t i = 0; i < rows * self->width; i++)
        values[i] = (float)(draw(self, 201) - 100) / 128;
    upload(self, to, values, rows * self->width * (int64_t)sizeof(float));
}

static void run_row_operation(sequence *self)
{
    const int64_t rows = draw(self, 2) ? ENTRIES : SEGMENTS;
    const feint_view x = take(self, rows), to = take(self, rows), row = take(self, 1);
    const feint_view all = take(self, ENTRIES), kept = floats_at(self->kept, rows, 2);
    const feint_view ids = integers_at(self->indices->ids, integers.ids, rows, 1);
    const feint_view sums = floats_at(to.data, rows, rows);
    switch (draw(self, 9)) {
    case 0:
        run(self, FEINT_OP_MULTIPLY, (feint_call){.in = {&x, &row}, .out = {&to}});
        break;
    case 1:
        run(self, FEINT_OP_GATHER, (feint_call){.in = {&all, &ids}, .out = {&to}});
        break;
    case 2:
        run(self, FEINT_OP_GATHER,
            (feint_call){
                .in = {&all, &ids}, .out = {&to}, .in_gradient = {&all}, .out_gradient = &x});
        break;
    case 3:
        run(self, FEINT_OP_ADD_ROWS, (feint_call){.in = {&x}, .out = {&row}});
        break;
    case 4:
        run(self, FEINT_OP_LAYER_NORM,
            (feint_call){.in = {&x, NULL, &row, &row}, .out = {&to, &kept}, .real = {1}});
        break;
    case 5:
        run(self, FEINT_OP_MATMUL, (feint_call){.in = {&x, &x}, .out = {&sums}, .integer = {0, 1}});
        break;
    case 6:
        upload_random_rows(self, to.data, rows);
        break;
    default:
        run(self, FEINT_OP_MAP, (feint_call){.in = {&x}, .out = {&to}, .integer = {FEINT_TANH}});
    }
}

/* Each column is a head. */
static void run_segment_operation(sequence *self)
{
    const int64_t which = draw(self, 2) ? 0 : draw(self, 3);
    const feint_view table =
        integers_at(self->indices->segments[which], integers.segments[which], SEGMENTS, 3);
    const feint_view entries = take(self, ENTRIES), keys = take(self, ENTRIES);
    const feint_view queries = take(self, SEGMENTS);
    switch (draw(self, 4)) {
    case 0:
        run(self, FEINT_OP_SEGMENT_SUM, (feint_call){.in = {&entries, &table}, .out = {&queries}});
        break;
    case 1:
        run(self, FEINT_OP_SEGMENT_LOG_SOFTMAX,
            (feint_call){.in = {&keys, &table}, .out = {&entries}});
        break;
    case 2:
        run(self, FEINT_OP_DOT_SCORES,
            (feint_call){.in = {&queries, &keys, &table}, .out = {&entries}, .real = {0.5}});
        break;
    default:
        run(self, FEINT_OP_ATTEND,
            (feint_call){.in = {&entries, &keys, &table}, .out = {&queries}});
    }
}

static void *allocated(stage *backend, int64_t bytes)
{
    void *memory = NULL;
    assert_ok(backend_of(backend)->allocate(backend->self, bytes, &memory));
    return memory;
}

static void run_round(stage *backend, int64_t width, int round, float *result)
{
    const int64_t bytes = ALL_ROWS * width * (int64_t)sizeof(float);
    sequence self = {backend,
                     width,
                     allocated(backend, bytes),
                     allocated(backend, sizeof(float[ENTRIES][2])),
                     allocated(backend, sizeof integers),
                     .key = feint_random_key(width, round)};
    upload(&self, self.indices, &integers, sizeof integers);
    upload_random_rows(&self, self.values, ALL_ROWS);
    for (int i = 0; i < ROUND_OPERATIONS; i++) {
        self.taken = 0;
        (draw(&self, 5) < 2 ? run_segment_operation : run_row_operation)(&self);
    }
    assert_ok(backend_of(backend)->download(backend->self, result, self.values, bytes));
    backend_of(backend)->release(backend->self, self.values);
    backend_of(backend)->release(backend->self, self.kept);
    backend_of(backend)->release(backend->self, self.indices);
}

void assert_sequences_agree(stage *tested, stage *trusted, int64_t width, int rounds,
                            double tolerance)
{
    static float got[ALL_ROWS * WIDEST], wanted[ALL_ROWS * WIDEST];
    assert_in_range(width, ENTRIES, WIDEST);
    for (int round = 0; round < rounds; round++) {
        run_round(tested, width, round, got);
        run_round(trusted, width, round, wanted);
        for (int64_t i = 0; i < ALL_ROWS * width; i++)
            assert_close(got[i], wanted[i], tolerance * fmax(1, fabsf(wanted[i])));
    }
}
