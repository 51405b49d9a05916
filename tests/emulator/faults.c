/* The GPU tests can fail: each plugin here is the real source with one mistake planted in it (see
 * CMakeLists.txt), and the test that passes on the real one must catch it. */
#include <stdlib.h>

#include "base/files.h"
#include "support/harness.h"

#define EMULATED(name) BUILD_DIR "/emulated/" name ".so"

static void assert_caught(const char *program, const char *const *arguments, const char *symptom)
{
    const ran result = run_program(program, arguments, NULL);
    assert_int_not_equal(result.status, 0);
    assert_contains(result.err, symptom);
}

static void assert_backend_caught(const char *backend, const char *const *arguments,
                                  const char *symptom)
{
    assert_int_equal(setenv("FEINT_TEST_BACKEND", backend, 1), 0);
    assert_caught(BUILD_DIR "/test-gpu-backend", arguments, symptom);
}

static void a_dropped_barrier_is_caught(void **state)
{
    (void)state;
    assert_backend_caught(EMULATED("dropped-barrier"), ARGUMENTS("operations_*", "lstm/1"),
                          "out0[");
    assert_backend_caught(EMULATED("dropped-tile-barrier"),
                          ARGUMENTS("operations_*", "self-attention/1"), "out0[");
}

static void swapped_leading_dimensions_are_caught(void **state)
{
    (void)state;
    assert_backend_caught(EMULATED("swapped-strides"), ARGUMENTS("operations_*", "matmul/1"),
                          "a matrix of a product");
}

static void a_stale_weight_is_caught(void **state)
{
    (void)state;
    assert_backend_caught(EMULATED("stale-weights"), ARGUMENTS("rounded_*"), "bf16: case");
}

static void racing_steps_are_caught(void **state)
{
    (void)state;
    assert_backend_caught(EMULATED("racing-writes"), ARGUMENTS("fills_*"), "is not within 0 of");
    assert_backend_caught(EMULATED("racing-blocks"), ARGUMENTS("chains_*"), "is not within 0 of");
}

static void a_missing_sync_is_caught(void **state)
{
    (void)state;
    assert_backend_caught(EMULATED("missing-sync"), ARGUMENTS("uploads_*"), "did not arrive");
    assert_backend_caught(EMULATED("overrun-ring"), ARGUMENTS("uploads_*"), "did not arrive");
}

static void assert_collective_caught(const char *collective, const char *test, const char *symptom)
{
    if (!is_file(EMULATED("collective.nccl")))
        skip_because("this build has no NCCL");
    assert_int_equal(setenv("FEINT_TEST_BACKEND", EMULATED("backend.cuda"), 1), 0);
    assert_int_equal(setenv("FEINT_TEST_COLLECTIVE", collective, 1), 0);
    assert_caught(BUILD_DIR "/test-gpu-nccl", ARGUMENTS(test), symptom);
}

static void a_missing_event_is_caught(void **state)
{
    (void)state;
    assert_collective_caught(EMULATED("early-sum"), "two_ranks_sum", "a sum is wrong");
    assert_collective_caught(EMULATED("late-sum"), "two_ranks_sum", "a sum is wrong");
}

static void ranks_on_one_card_need_their_own_host_ids(void **state)
{
    (void)state;
    assert_collective_caught(EMULATED("one-host-id"), "ranks_share_a_gpu", "invalid usage");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_barrier_is_caught),
        cmocka_unit_test(swapped_leading_dimensions_are_caught),
        cmocka_unit_test(a_stale_weight_is_caught),
        cmocka_unit_test(racing_steps_are_caught),
        cmocka_unit_test(a_missing_sync_is_caught),
        cmocka_unit_test(a_missing_event_is_caught),
        cmocka_unit_test(ranks_on_one_card_need_their_own_host_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
