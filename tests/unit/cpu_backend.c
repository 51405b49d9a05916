/* The cpu back end: every set of kernels against the reference, and that against calculus. */
#include "support/operation_cases.h"

static void reference_gradients_match_finite_differences(void **state)
{
    (void)state;
    assert_gradients_match_differences(start_backend("cpu", ARGUMENTS("kernels=reference"), 1));
}

static void default_kernels_conform(void **state)
{
    (void)state;
    assert_backend_conforms(start_backend("cpu", NULL, 1), (conformance){0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reference_gradients_match_finite_differences),
        cmocka_unit_test(default_kernels_conform),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
