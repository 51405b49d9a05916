/* The tape's own bookkeeping: slices, shared weights, sets of rows, and memory that is reused. The
 * operations themselves are checked in cpu_backend.c. */
#include <feint/random.h>
#include <math.h>
#include <string.h>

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

static void open_fixture_on(fixture *b, bool by_row, const char *const *options)
{
    *b = (fixture){.ranks = {.world = &lone_world}, .tape = tape_new()};
    const feint_tape *t = &b->tape->table;
    b->words = t->table(t, "words", WORDS, WIDTH, FEINT_NORMAL, 1);
    b->weight = t->matrix(t, "weight", WIDTH, WIDTH, FEINT_UNIFORM, 0.5);
    b->wide = t->matrix(t, "wide", WIDTH, 2 * WIDTH, FEINT_UNIFORM, 0.5);
    b->bias = t->vector(t, "bias", WIDTH, FEINT_UNIFORM, 0.5);
    assert_ok(device_start(open_stage("backend", "cpu", options), 0, &b->device));
    assert_ok(tape_attach(b->tape, &b->device, &b->ranks));
    assert_ok(parameters_add_gradients(b->tape, by_row));
    for (int64_t i = 0; i < b->tape->parameters.list.count; i++)
        assert_ok(parameter_initialise(b->tape, b->tape->parameters.list.items[i], 1));
}

static void open_fixture(fixture *b, bool by_row)
{
    open_fixture_on(b, by_row, NULL);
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

/* Products with a table, with rows of it, and with a weight that is stored the other way round. */
static feint_tensor *with_tied_table(const fixture *b, const feint_tape *t, uint64_t seed)
{
    feint_tensor *x =
        t->map(t, FEINT_SILU, t->matmul(t, some_words(b, t, seed), b->weight, b->bias));
    x = t->map(t, FEINT_GELU_TANH,
               t->matmul(t, t->linear(t, x, b->weight, NULL), b->weight, b->bias));
    feint_tensor *logits[] = {t->linear(t, x, b->words, NULL), t->matmul(t, x, b->wide, NULL),
                              t->linear(t, x, t->slice_rows(t, b->words, 3, 2), NULL)};
    return t->sum(t, t->map(t, FEINT_SIGMOID, t->join_columns(t, logits, COUNT_OF(logits))));
}

static void a_table_serves_as_a_weight(void **state)
{
    (void)state;
    check_gradients(with_tied_table, 2);
    check_gradients(with_tied_table, 3);
}

static feint_tensor *step_by_step(const feint_tape *t, feint_tensor *x, feint_tensor *weight,
                                  feint_tensor *bias, const feint_epilogue *then)
{
    x = (then->as_matmul ? t->matmul : t->linear)(t, x, weight, bias);
    x = then->activation ? t->map(t, then->activation, x) : x;
    x = t->dropout(t, then->gate ? t->multiply(t, x, then->gate) : x, then->dropout, then->draws);
    return then->residual ? t->add(t, x, then->residual) : x;
}

enum { DENSE_RESULTS = 1 + WIDTH * WIDTH + WORDS * WIDTH };

/* The loss of three layers with one weight, then two gradients if the mode has any. */
static void run_dense_layers(const fixture *b, uint64_t key, tape_mode mode, bool fused,
                             float results[DENSE_RESULTS])
{
    static const int32_t functions[] = {0, FEINT_GELU, FEINT_TANH, FEINT_SILU, FEINT_GELU_TANH};
    const feint_tape *t = &b->tape->table;
    assert_ok(tape_begin(b->tape, mode));
    feint_tensor *x = t->filled(t, 4, WIDTH, 0.5), *words = some_words(b, t, key);
    feint_tensor *strided =
        t->slice_columns(t, t->join_columns(t, (feint_tensor *[]){words, x}, 2), 1, WIDTH);
    for (uint64_t layer = 0; layer < 3; layer++) {
        const int64_t steps = feint_random_below(key, 10 + layer, 16);
        const feint_epilogue then = {
            .size = sizeof then,
            .as_matmul = steps & 1,
            .activation = functions[feint_random_below(key, 20 + layer, COUNT_OF(functions))],
            .gate = steps & 2 ? strided : NULL,
            .dropout = steps & 4 ? 0.25 : 0,
            .draws = t->integers(t, (int64_t[]){3, 1, 4, 5}, 4, 1),
            .residual = steps & 8 ? x : NULL};
        x = (fused ? t->dense : step_by_step)(t, x, b->weight, b->bias, &then);
    }
    feint_tensor *loss = t->sum(t, t->multiply(t, x, words));
    assert_ok(b->tape->status);
    results[0] = *tape_read(b->tape, loss);
    parameters_clear_gradients(b->tape);
    if (!mode.recording)
        return;
    assert_ok(tape_backward(b->tape, loss, true));
    memcpy(results + 1, b->weight->gradient.data, sizeof(float[WIDTH][WIDTH]));
    memcpy(results + 1 + (ptrdiff_t)WIDTH * WIDTH, b->words->gradient.data,
           sizeof(float[WORDS][WIDTH]));
}

/* The reference kernels have the fused operation; the last round takes it away. */
static void dense_equals_its_steps(void **state)
{
    (void)state;
    for (int round = 0; round < 3; round++) {
        fixture b;
        open_fixture_on(&b, false, round ? ARGUMENTS("kernels=reference") : NULL);
        if (round == 2) {
            static const feint_operation absent = {.name = FEINT_OP_LINEAR};
            b.device.fallbacks[b.device.fallback_count++] = b.device.kernels[KERNEL_LINEAR] =
                &absent;
        }
        for (uint64_t key = 0; key < 120; key++) {
            const tape_mode mode = {
                .dropout = key & 1, .recording = key & 2, .parameter_gradients = key & 2};
            float got[DENSE_RESULTS] = {0}, wanted[DENSE_RESULTS] = {0};
            run_dense_layers(&b, key, mode, true, got);
            run_dense_layers(&b, key, mode, false, wanted);
            for (int i = 0; i < DENSE_RESULTS; i++)
                assert_close(got[i], wanted[i], 1e-5 * (1 + fabsf(wanted[i])));
        }
        const feint_tape *t = &b.tape->table;
        assert_null(t->dense(t, b.weight, b.weight, NULL,
                             &(feint_epilogue){sizeof(feint_epilogue), .residual = b.bias}));
        assert_contains(error_message(), "a residual of its result's shape");
        tape_free(b.tape);
    }
}

static feint_tensor *with_shared_keys(const fixture *b, const feint_tape *t, uint64_t seed)
{
    feint_tensor *x = some_words(b, t, seed), *keys = t->linear(t, x, b->weight, NULL);
    feint_tensor *shared = t->segments(t, (int64_t[]){0, 4, 6, 6, 9}, (int64_t[]){0, 2, 1, 0}, 4);
    feint_tensor *scores = t->add(t, t->dot_scores(t, x, keys, shared, 2, 0.3),
                                  t->additive_scores(t, x, keys, shared, b->bias));
    return t->sum(t, t->map(t, FEINT_TANH, t->attend(t, scores, keys, shared)));
}

static const feint_operation *watched_attend;

static feint_status attend_backward_on_own_keys(void *self, const feint_call *call)
{
    const feint_segment *each = call->in[2]->data;
    assert_int_equal(each[0].first, 0);
    for (int64_t i = 1; i < call->in[2]->rows; i++)
        assert_true(each[i].key >= each[i - 1].key + each[i - 1].count);
    return watched_attend->backward(self, call);
}

static void keys_may_be_shared_under_a_gradient(void **state)
{
    (void)state;
    check_gradients(with_shared_keys, 4);

    fixture b;
    open_fixture(&b, false);
    watched_attend = b.device.kernels[KERNEL_ATTEND];
    feint_operation watcher = *watched_attend;
    watcher.backward = attend_backward_on_own_keys;
    b.device.kernels[KERNEL_ATTEND] = &watcher;
    assert_ok(tape_backward(b.tape, record(&b, with_shared_keys, 4), true));
    tape_free(b.tape);
}

static feint_tensor *keep_tapped(void *context, tape *t, const char *name, feint_tensor *x)
{
    (void)t;
    assert_string_equal(name, FEINT_TAP_SELF_ATTENTION);
    return *(feint_tensor **)context = x;
}

/* The loss is a penalty on the tapped weights. Each token's mixture of them must be the result. */
static feint_tensor *with_tapped_attention(const fixture *b, const feint_tape *t, uint64_t seed)
{
    feint_tensor *tapped = NULL, *x = some_words(b, t, seed);
    feint_tensor *keys = t->slice_columns(t, t->linear(t, x, b->weight, NULL), 0, WIDTH / 2);
    const feint_attention_pattern pattern = {
        .size = sizeof pattern, .causal = 1, .heads = 2, .window = 2};
    b->tape->taps = (tap_hook){keep_tapped, &tapped};
    b->tape->taps_self_attention = true;
    feint_tensor *mixed = t->patterned_attention(
        t, x, keys, keys, t->segments(t, (int64_t[]){0, 1, 4}, NULL, 2), &pattern, 0, NULL);
    feint_tensor *weights = t->map(t, FEINT_EXP, tapped);
    feint_tensor *tokens = t->segments(t, (int64_t[]){0, 1, 4, 7, 10}, (int64_t[]){0, 1, 1, 1}, 4);
    feint_tensor *by_hand =
        t->attend(t, weights, t->join_columns(t, (feint_tensor *[]){keys, keys}, 2), tokens);
    const float *got = tape_read(b->tape, mixed), *wanted = tape_read(b->tape, by_hand);
    assert_ok(b->tape->status);
    for (int i = 0; i < 4 * WIDTH; i++)
        assert_close(got[i], wanted[i], 1e-5);
    return t->sum(t, t->multiply(t, weights, weights));
}

static void self_attention_shows_its_weights_with_a_gradient(void **state)
{
    (void)state;
    check_gradients(with_tapped_attention, 5);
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
    assert_null(t->linear(t, b.words, b.weight, NULL));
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
        cmocka_unit_test(a_table_serves_as_a_weight),
        cmocka_unit_test(dense_equals_its_steps),
        cmocka_unit_test(keys_may_be_shared_under_a_gradient),
        cmocka_unit_test(self_attention_shows_its_weights_with_a_gradient),
        cmocka_unit_test(the_first_mistake_is_the_one_reported),
        cmocka_unit_test(the_backward_pass_reuses_the_forward_ones_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
