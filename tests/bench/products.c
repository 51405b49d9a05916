/* Times feint's matrix product beside oneDNN's on the shapes that the shipped models have, on
 * OMP_NUM_THREADS threads, and prints GFLOP/s as a Markdown table. */
#include <dnnl.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/device.h"
#include "cpu/variants.h"

enum { ROUNDS = 5, WEIGHT_FLOATS = 1 << 24, MOST_WEIGHTS = 8, WARM_UPS = 4 };
#define SAMPLE_FLOPS 4e9

typedef enum form { FORWARD, INPUT_GRADIENT, WEIGHT_GRADIENT } form;
typedef enum method { PACKED_ANEW, KEPT, ONEDNN, METHODS } method;

/* c [rows, columns] = a [rows, depth] b [depth, columns]. */
typedef struct shape {
    const char *use;
    form form;
    int64_t rows, columns, depth;
} shape;

static const shape shapes[] = {
    {"BERT, attention", FORWARD, 1024, 768, 768},
    {"BERT, feed-forward", FORWARD, 1024, 3072, 768},
    {"BERT, feed-forward", FORWARD, 1024, 768, 3072},
    {"BERT, one text", FORWARD, 24, 3072, 768},
    {"BERT, a few texts", FORWARD, 72, 3072, 768},
    {"BERT, training", INPUT_GRADIENT, 640, 768, 3072},
    {"BERT, training", WEIGHT_GRADIENT, 3072, 768, 640},
    {"`seq2seq`, a step", FORWARD, 128, 1536, 512},
    {"`seq2seq`, a step", INPUT_GRADIENT, 128, 512, 1536},
    {"`seq2seq`, a late step", INPUT_GRADIENT, 16, 512, 1536},
    {"`seq2seq`, output layer", FORWARD, 128, 18000, 1792},
    {"`bilstm-attention`", INPUT_GRADIENT, 20, 128, 256},
    {"`transformer`", FORWARD, 1024, 512, 128},
    {"`transformer`", INPUT_GRADIENT, 1024, 128, 512},
    {"`transformer`", WEIGHT_GRADIENT, 512, 128, 1024},
};

/* Products take several b in turn, as a model's layers do, so that large ones come from memory. */
typedef struct operands {
    const shape *shape;
    int64_t weights;
    float *a, *b, *c;
} operands;

static float *random_floats(int64_t count)
{
    float *values = aligned_alloc(64, (size_t)round_up(count, LINE_FLOATS) * sizeof(float));
    if (!values)
        abort();
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)((uint32_t)i * 2654435761U >> 16) / 65536 - 0.5F;
    return values;
}

static feint_view view_of(float *data, int64_t rows, int64_t columns, bool is_transposed)
{
    const int64_t width = is_transposed ? rows : columns;
    return (feint_view){.size = sizeof(feint_view),
                        .type = FEINT_F32,
                        .data = data,
                        .rows = is_transposed ? columns : rows,
                        .columns = width,
                        .stride = width};
}

static void multiply(cpu_device *device, const operands *x, int64_t turn, method by)
{
    static const feint_operation *matmul;
    for (variant widest = AVX512; !matmul; widest++)
        matmul = processor_runs(widest) ? variant_operation(widest, FEINT_OP_MATMUL) : NULL;
    const shape *s = x->shape;
    const bool flips_a = s->form == WEIGHT_GRADIENT, flips_b = s->form == FORWARD;
    const feint_view a = view_of(x->a, s->rows, s->depth, flips_a),
                     c = view_of(x->c, s->rows, s->columns, false);
    feint_view b =
        view_of(x->b + turn % x->weights * s->depth * s->columns, s->depth, s->columns, flips_b);
    b.version = by == KEPT && s->form != WEIGHT_GRADIENT;
    const feint_call call = {
        .size = sizeof call, .in = {&a, &b}, .out = {&c}, .integer = {flips_a, flips_b}};
    if (by == ONEDNN
            ? dnnl_sgemm(flips_a ? 'T' : 'N', flips_b ? 'T' : 'N', s->rows, s->columns, s->depth, 1,
                         a.data, a.stride, b.data, b.stride, 0, c.data, c.stride) != dnnl_success
            : matmul->forward(device, &call) != FEINT_OK)
        abort();
}

static double rate_of(cpu_device *device, const operands *x, method by)
{
    const double flops = 2.0 * (double)(x->shape->rows * x->shape->columns * x->shape->depth);
    const int64_t turns = (int64_t)ceil(SAMPLE_FLOPS / flops);
    const double start = omp_get_wtime();
    for (int64_t turn = 0; turn < turns; turn++)
        multiply(device, x, turn, by);
    return flops * (double)turns / (omp_get_wtime() - start) / 1e9;
}

static bool methods_agree(cpu_device *device, const operands *x)
{
    const int64_t count = x->shape->rows * x->shape->columns;
    float *theirs = random_floats(count);
    multiply(device, x, 0, ONEDNN);
    memcpy(theirs, x->c, (size_t)count * sizeof(float));
    bool agree = true;
    for (method by = PACKED_ANEW; by < ONEDNN; by++) {
        multiply(device, x, 0, by);
        for (int64_t i = 0; i < count; i++)
            agree &= fabsf(x->c[i] - theirs[i]) <= 1e-5F * (float)x->shape->depth;
    }
    free(theirs);
    return agree;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void print_row(cpu_device *device, const operands *x)
{
    static const char *const forms[] = {"X W'", "dY W", "dY' X"};
    double rates[METHODS][ROUNDS];
    for (int64_t turn = 0; turn < WARM_UPS * x->weights; turn++)
        multiply(device, x, turn, KEPT);
    for (int round = 0; round < ROUNDS; round++)
        for (method by = PACKED_ANEW; by < METHODS; by++)
            rates[by][round] = rate_of(device, x, by);
    const shape *s = x->shape;
    printf("| %s | `%s` | %ld × %ld × %ld |", s->use, forms[s->form], (long)s->rows,
           (long)s->columns, (long)s->depth);
    for (method by = PACKED_ANEW; by < METHODS; by++) {
        qsort(rates[by], ROUNDS, sizeof(double), ascending);
        if (by == KEPT && device->weights.floats_spent == 0) /* it keeps no copy of this shape */
            printf(" |");
        else
            printf(" %.0f |", rates[by][ROUNDS / 2]);
    }
    printf("\n");
    (void)fflush(stdout);
}

static bool compare(const shape *s)
{
    const feint_host host = {.size = sizeof host, .threads = (uint32_t)omp_get_max_threads()};
    /* The weights stand for those of a large model, which has room for their packed copies. */
    cpu_device device = {.host = &host, .weights.floats_seen = INT32_MAX};
    const int64_t size = s->depth * s->columns;
    operands x = {s, least_of(divide_up(WEIGHT_FLOATS, size), MOST_WEIGHTS), NULL, NULL, NULL};
    x.a = random_floats(s->rows * s->depth);
    x.b = random_floats(x.weights * size);
    x.c = random_floats(s->rows * s->columns);
    const bool agree = methods_agree(&device, &x);
    if (agree)
        print_row(&device, &x);
    device_free(&device);
    free(x.a);
    free(x.b);
    free(x.c);
    return agree;
}

int main(void)
{
    printf("| use | product | rows × columns × depth | tiles | with kept weights | oneDNN |\n"
           "|---|---|---|---|---|---|\n");
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (!compare(&shapes[i])) {
            (void)fprintf(stderr, "product-bench: the products differ on %s\n", shapes[i].use);
            return EXIT_FAILURE;
        }
    return EXIT_SUCCESS;
}
