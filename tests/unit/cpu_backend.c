/* The cpu back end: every set of kernels against the reference, and that against calculus. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "support/operation_builder.h"
#include "support/operation_run.h"

/* Skips the test if this processor lacks what the options ask for. */
static stage *start_cpu_with(const char *const *options, int32_t threads)
{
    stage *backend = open_threaded_stage("backend", "cpu", options, threads);
    const feint_status status = backend_of(backend)->start(backend->self, 0);
    if (status != FEINT_OK) {
        assert_refused(status, "this processor");
        skip_because(error_message());
    }
    return backend;
}

static stage *start_cpu(const char *option, int32_t threads)
{
    return start_cpu_with(ARGUMENTS(option), threads);
}

static void reference_gradients_match_finite_differences(void **state)
{
    (void)state;
    assert_gradients_match_differences(start_cpu("kernels=reference", 1));
}

static void tuned_gradients_match_finite_differences(void **state)
{
    (void)state;
    assert_gradients_match_differences(start_cpu("kernels=auto", 1));
}

static void kernels_conform(void **state)
{
    for (int32_t threads = 1; threads <= 2; threads++)
        assert_backend_conforms(start_cpu(*state, threads), (conformance){0});
}

static void products_conform_on_a_grid_of_threads(void **state)
{
    (void)state;
    assert_backend_conforms(start_cpu("kernels=auto", 6),
                            (conformance){.operation = FEINT_OP_MATMUL});
}

static void bf16_rounds_products_and_nothing_else(void **state)
{
    stage *backend = start_cpu_with(ARGUMENTS("precision=bf16", *state), 2);
    assert_backend_conforms(backend, (conformance){.rounds_products = true});
    assert_contains(find_nonconformance(backend, (conformance){.operation = FEINT_OP_MATMUL}),
                    "out0[");
}

/* The depth is padded, and zero times what an earlier product left there would be NaN. */
static void bf16_products_ignore_what_earlier_ones_packed(void **state)
{
    stage *backend = start_cpu_with(ARGUMENTS("precision=bf16", *state), 1);
    const operation_case spoiling = {
        .operation = FEINT_OP_MATMUL,
        .in = {sprinkled(reals(64, 128), 1, NAN), sprinkled(reals(128, 64), 1, NAN)},
        .out = {result(64, 64)}};
    const operation_case ragged = {
        .operation = FEINT_OP_MATMUL,
        .in = {sprinkled(reals(9, 35), 1, 1), sprinkled(reals(35, 19), 1, 2)},
        .out = {result(9, 19)}};
    case_run before, after;
    case_run_open(&before, backend, &spoiling);
    case_run_open(&after, backend, &ragged);
    case_run_forward(&before);
    case_run_forward(&after);
    assert_true(isnan(buffer_value(&before.out[0], 0)));
    for (int64_t i = 0; i < ragged.out[0].rows * ragged.out[0].columns; i++)
        assert_close(buffer_value(&after.out[0], i), 70, 0);
    case_run_close(&before);
    case_run_close(&after);
}

static void kernels_and_precision_must_match(void **state)
{
    (void)state;
    stage *backend;
    assert_refused(
        try_stage("backend", "cpu", ARGUMENTS("precision=bf16", "kernels=avx2"), &backend),
        "bf16 needs kernels = auto, amx or avx512");
    assert_refused(try_stage("backend", "cpu", ARGUMENTS("kernels=amx"), &backend),
                   "amx needs precision = bf16");
}

static void denormals_are_flushed_in_kernels_only(void **state)
{
    (void)state;
    enum { COUNT = 200000 }; /* enough for two threads */
    const operation_case halving = {.operation = FEINT_OP_AFFINE,
                                    .in = {sprinkled(reals(1, COUNT), 1, FLT_MIN)},
                                    .out = {result(1, COUNT)},
                                    .real = {0.5}};
    case_run t;
    case_run_open(&t, start_cpu("kernels=auto", 2), &halving);
    case_run_forward(&t);
    assert_null(t.fault);
    assert_true(buffer_value(&t.out[0], 0) == 0 && buffer_value(&t.out[0], COUNT - 1) == 0);
    case_run_close(&t);
    volatile float least = FLT_MIN;
    assert_true(least / 2 > 0);
}

/* A run notices a failure by its gradient, so no kernel may turn NaN into a number. */
static void nan_is_passed_on(void **state)
{
    stage *backend = start_cpu(*state, 1);
    for (int64_t function = FEINT_TANH; function <= FEINT_RECIPROCAL; function++) {
        const operation_case mapping = {.operation = FEINT_OP_MAP,
                                        .in = {sprinkled(reals(1, 3), 1, NAN)},
                                        .out = {reals(1, 3)},
                                        .integer = {function}};
        case_run t;
        case_run_open(&t, backend, &mapping);
        case_run_forward(&t);
        assert_true(isnan(buffer_value(&t.out[0], 2)));
        case_run_close(&t);
    }
}

static void top_gives_valid_columns_among_nan(void **state)
{
    const operation_case choosing = {.operation = FEINT_OP_TOP,
                                     .in = {sprinkled(reals(1, 40), 1, NAN)},
                                     .out = {{.type = FEINT_I64, .rows = 1, .columns = 3}}};
    case_run t;
    case_run_open(&t, start_cpu(*state, 1), &choosing);
    case_run_forward(&t);
    for (int64_t k = 0; k < 3; k++)
        assert_close(buffer_value(&t.out[0], k), (double)k, 0);
    case_run_close(&t);
}

#define WITH_KERNELS(test, kernels)                                                                \
    {                                                                                              \
#test " (" kernels ")", test, NULL, NULL, "kernels=" kernels                               \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reference_gradients_match_finite_differences),
        WITH_KERNELS(kernels_conform, "portable"),
        WITH_KERNELS(kernels_conform, "avx2"),
        WITH_KERNELS(kernels_conform, "avx512"),
        cmocka_unit_test(tuned_gradients_match_finite_differences),
        cmocka_unit_test(products_conform_on_a_grid_of_threads),
        WITH_KERNELS(bf16_rounds_products_and_nothing_else, "avx512"),
        WITH_KERNELS(bf16_rounds_products_and_nothing_else, "amx"),
        WITH_KERNELS(bf16_products_ignore_what_earlier_ones_packed, "avx512"),
        WITH_KERNELS(bf16_products_ignore_what_earlier_ones_packed, "amx"),
        cmocka_unit_test(kernels_and_precision_must_match),
        cmocka_unit_test(denormals_are_flushed_in_kernels_only),
        WITH_KERNELS(nan_is_passed_on, "auto"),
        WITH_KERNELS(nan_is_passed_on, "portable"),
        WITH_KERNELS(top_gives_valid_columns_among_nan, "auto"),
        WITH_KERNELS(top_gives_valid_columns_among_nan, "reference"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
