/* The tape's own bookkeeping: slices, shared weights, sets of rows, and memory that is reused. The
 * operations themselves are checked in cpu_backend.c. */
#include <feint/random.h>
#include <math.h>

#include "support/harness.h"
#include "tape/tape.h"

enum { WIDTH = 6, WORDS = 9 };

typedef struct fixture {
    device device;
    ranks ranks;
    tape *tape;
    feint_tensor *words, *weight, *wide, *bias;
} fixture;

typedef feint_tensor *graph(const fixture *b, const feint_tape *t, uint64_t seed);

static void open_fixture(fixture *b, bool by_row)
{
    *b = (fixture){.ranks = {.world = &lone_world}, .tape = tape_new()};
    const feint_tape *t = &b->tape->table;
    b->words = t->table(t, "words", WORDS, WIDTH, FEINT_NORMAL, 1);
    b->weight = t->matrix(t, "weight", WIDTH, WIDTH, FEINT_UNIFORM, 0.5);
    b->wide = t->matrix(t, "wide", WIDTH, 2 * WIDTH, FEINT_UNIFORM, 0.5);
    b->bias = t->vector(t, "bias", WIDTH, FEINT_UNIFORM, 0.5);
    assert_ok(device_start(open_stage("backend", "cpu", NULL), 0, &b->device));
    assert_ok(tape_attach(b->tape, &b->device, &b->ranks));
    assert_ok(parameters_add_gradients(b->tape, by_row));
    for (int64_t i = 0; i < b->tape->parameters.list.count; i++)
        assert_ok(parameter_initialise(b->tape, b->tape->parameters.list.items[i], 1));
}

static feint_tensor *record(const fixture *b, graph *build, uint64_t seed)
{
    assert_ok(tape_begin(b->tape, (tape_mode){.recording = true, .parameter_gradients = true}));
    return build(b, &b->tape->table, seed);
}

static double loss_with(const fixture *b, graph *build, uint64_t seed, float *element, float value)
{
    const float before = *element;
    *element = value;
    parameters_touch(b->tape);
    const float *loss = tape_read(b->tape, record(b, build, seed));
    assert_non_null(loss);
    *element = before;
    parameters_touch(b->tape);
    return *loss;
}

static double gradient_at(const parameter *weights, int64_t element)
{
    const float *gradient = weights->tensor.gradient.data;
    if (!weights->place_of_row)
        return gradient[element];
    const int64_t place = weights->place_of_row[element / WIDTH];
    return place ? gradient[(place - 1) * WIDTH + element % WIDTH] : 0;
}

static void check_gradients(graph *build, uint64_t seed)
{
    fixture b;
    open_fixture(&b, seed % 2);
    for (int step = 0; step < 2; step++) { /* the second must not see the first's gradients */
        feint_tensor *loss = record(&b, build, step ? seed : seed + 1);
        parameters_clear_gradients(b.tape);
        assert_ok(tape_backward(b.tape, loss, true));
    }
    for (int64_t i = 0; i < b.tape->parameters.list.count; i++) {
        const parameter *weights = b.tape->parameters.list.items[i];
        float *values = weights->tensor.view.data;
        for (int64_t k = 0; k < weights->tensor.view.rows * weights->tensor.view.columns; k++) {
            const double slope = (loss_with(&b, build, seed, &values[k], values[k] + 0.004F) -
                                  loss_with(&b, build, seed, &values[k], values[k] - 0.004F)) /
                                 0.008;
            assert_close(gradient_at(weights, k), slope, 3e-3 * (1 + fabs(slope)));
        }
    }
    tape_free(b.tape);
}

static feint_tensor *some_words(const fixture *b, const feint_tape *t, uint64_t key)
{
    int64_t ids[4];
    for (uint64_t i = 0; i < 4; i++)
        ids[i] = feint_random_below(key, i, WORDS);
    return t->gather(t, b->words, t->integers(t, ids, 4, 1));
}

/* Any earlier result may be read again, or never. */
static feint_tensor *random_graph(const fixture *b, const feint_tape *t, uint64_t seed)
{
    enum { NODES = 14 };
    feint_tensor *made[NODES] = {some_words(b, t, seed)};
    for (int64_t n = 1; n < NODES; n++) {
        const uint64_t key = feint_random_key(seed, (uint64_t)n);
        feint_tensor *x = made[feint_random_below(key, 0, n)], *y = made[n - 1];
        const int64_t cut = feint_random_below(key, 1, 5);
        feint_tensor *rows[] = {t->slice_rows(t, y, cut, 4 - cut), t->slice_rows(t, x, 0, cut)};
        feint_tensor *halves[] = {x, y};
        feint_tensor *choices[] = {
            t->linear(t, y, b->weight, b->bias),
            t->linear(t, x, b->weight, NULL),
            t->linear(t, y, t->slice_columns(t, b->wide, cut, WIDTH), b->bias),
            t->linear(t, t->join_columns(t, halves, 2), b->wide, NULL),
            t->slice_columns(t, t->join_columns(t, halves, 2), cut, WIDTH),
            t->join_rows(t, rows, 2),
            t->multiply(t, x, y),
            t->add(t, y, some_words(b, t, key)),
        };
        made[n] = t->map(t, FEINT_TANH, choices[feint_random_below(key, 2, COUNT_OF(choices))]);
    }
    return t->sum(t, t->multiply(t, made[NODES - 1], made[NODES / 2]));
}

static void random_graphs_pass_finite_differences(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++)
        check_gradients(random_graph, seed);
}

/* As in an output layer, every product's gradient is known before any goes backward. */
static feint_tensor *side_by_side(const fixture *b, const feint_tape *t, uint64_t seed)
{
    feint_tensor *results[3];
    for (int64_t i = 0; i < COUNT_OF(results); i++)
        results[i] = t->linear(t, t->slice_rows(t, some_words(b, t, seed + (uint64_t)i), 0, 2 * i),
                               b->weight, b->bias);
    return t->sum(t, t->map(t, FEINT_SIGMOID, t->join_rows(t, results, COUNT_OF(results))));
}

static void stacked_products_pass_finite_differences(void **state)
{
    (void)state;
    check_gradients(side_by_side, 1);
}

static feint_status cube(void *self, const feint_call *call)
{
    (void)self;
    const float *x = call->in[0]->data;
    for (int64_t i = 0; i < call->in[0]->rows * call->in[0]->columns; i++) {
        if (call->out_gradient)
            ((float *)call->in_gradient[0]->data)[i] +=
                3 * x[i] * x[i] * ((const float *)call->out_gradient->data)[i];
        else
            ((float *)call->out[0]->data)[i] = x[i] * x[i] * x[i];
    }
    return FEINT_OK;
}

static feint_tensor *with_own_operation(const fixture *b, const feint_tape *t, uint64_t seed)
{
    static const feint_operation operation = {sizeof operation, 0, "cube", cube, cube};
    feint_tensor *x = t->map(t, FEINT_TANH, t->linear(t, some_words(b, t, seed), b->weight, NULL));
    return t->sum(t, t->multiply(t, t->custom(t, &operation, NULL, &x, 1, 4, WIDTH), x));
}

static void a_plugins_operation_passes_finite_differences(void **state)
{
    (void)state;
    check_gradients(with_own_operation, 2);
}

static feint_tensor *with_rms_norm(const fixture *b, const feint_tape *t, uint64_t seed)
{
    feint_tensor *x = some_words(b, t, seed);
    return t->sum(t, t->multiply(t, t->rms_norm(t, x, b->bias, 1e-3), x));
}

static void rms_norm_has_its_value_and_gradient(void **state)
{
    (void)state;
    check_gradients(with_rms_norm, 3);

    fixture b;
    open_fixture(&b, false);
    const feint_tape *t = &b.tape->table;
    assert_ok(tape_begin(b.tape, (tape_mode){0}));
    feint_tensor *x = t->floats(t, (const float[]){1, -7}, 1, 2); /* its mean square is 25 */
    feint_tensor *gain = t->floats(t, (const float[]){3, 12}, 1, 2);
    const float *got = tape_read(b.tape, t->rms_norm(t, x, gain, 11));
    assert_non_null(got);
    assert_close(got[0], 0.5, 1e-6);
    assert_close(got[1], -14, 1e-5);
    assert_null(t->rms_norm(t, x, b.bias, 0));
    assert_contains(error_message(), "rms-norm needs x [R, C] and gain [1, C]");
    tape_free(b.tape);
}

static void the_first_mistake_is_the_one_reported(void **state)
{
    (void)state;
    fixture b;
    open_fixture(&b, false);
    const feint_tape *t = &b.tape->table;
    assert_ok(tape_begin(b.tape, (tape_mode){0}));
    assert_null(t->sum(t, t->add(t, t->linear(t, b.weight, b.wide, NULL), NULL)));
    assert_contains(error_message(),
                    "linear needs x [R, I], weight [O, I] and bias [1, O], and got [6, 6] [6, 12]");

    assert_ok(tape_begin(b.tape, (tape_mode){0}));
    assert_null(t->gather(t, b.words, t->integers(t, &(int64_t){WORDS}, 1, 1)));
    assert_contains(error_message(), "each naming a row");

    assert_ok(tape_begin(b.tape, (tape_mode){0}));
    assert_null(t->linear(t, b.weight, b.words, NULL));
    assert_contains(error_message(), "only gather may read the table words");

    assert_ok(tape_begin(b.tape, (tape_mode){0}));
    assert_null(t->filled(t, INT64_MAX / 2, 8, 0));
    assert_contains(error_message(), "the limit is");
    tape_free(b.tape);
}

static feint_tensor *long_chain(const fixture *b, const feint_tape *t, uint64_t seed)
{
    feint_tensor *x = t->add(t, t->filled(t, 20000, WIDTH, (double)seed), b->bias);
    for (int layer = 0; layer < 20; layer++)
        x = t->map(t, FEINT_TANH, x);
    return t->sum(t, x);
}

static void the_backward_pass_reuses_the_forward_ones_memory(void **state)
{
    (void)state;
    fixture b;
    open_fixture(&b, false);
    record(&b, long_chain, 0);
    feint_tensor *loss = record(&b, long_chain, 0);
    const arena_mark forward = b.tape->arena.top;
    assert_ok(tape_backward(b.tape, loss, true));
    assert_int_equal(b.tape->arena.chunks.count, 1);
    assert_true(b.tape->arena.top.used < forward.used + forward.used / 8);
    tape_free(b.tape);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_pass_finite_differences),
        cmocka_unit_test(stacked_products_pass_finite_differences),
        cmocka_unit_test(a_plugins_operation_passes_finite_differences),
        cmocka_unit_test(rms_norm_has_its_value_and_gradient),
        cmocka_unit_test(the_first_mistake_is_the_one_reported),
        cmocka_unit_test(the_backward_pass_reuses_the_forward_ones_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
