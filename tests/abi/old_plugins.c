/* Plugins that were built against a release's headers, in the folder OLD, work on today's host. */
#include <glob.h>
#include <stdlib.h>

#include "support/harness.h"

static void they_pass_their_checks(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(OLD "/*.so", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 10);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_contains(assert_exit(FEINT("plugins", "check", found.gl_pathv[i]), 0).out,
                        "0 failed, 0 skipped");
    globfree(&found);
}

static void they_make_up_a_pipeline(void **state)
{
    (void)state;
    const char *pipeline = scratch_file("old.ini", "[source]\nplugin = my-source\nexamples = 100\n"
                                                   "[transform.my-transform]\n"
                                                   "[model]\nplugin = my-model\n"
                                                   "[penalty]\nplugin = my-penalty\n"
                                                   "[optimizer]\nplugin = my-optimizer\n"
                                                   "[selector]\nplugin = my-selector\n"
                                                   "[metric.my-metric]\n"
                                                   "[explainer.my-explainer]\n"
                                                   "[reporter.my-reporter]\n"
                                                   "[train]\nepochs = 2\n");
    setenv("FEINT_PLUGIN_PATH", OLD, 1);
    assert_contains(assert_exit(FEINT("run", pipeline), 0).out, "  - my-metric: ");
    assert_contains(assert_exit(FEINT("audit", "runs/old"), 0).out, "my-explainer");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_pass_their_checks),
        cmocka_unit_test(they_make_up_a_pipeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
