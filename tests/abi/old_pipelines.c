/* The pipelines that release 0.1 shipped still give its run ids, which record_ids has listed, and
 * its weights. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "support/harness.h"

#define RELEASE SOURCE_DIR "/tests/abi/releases/1.0"

enum { MOST_ARGUMENTS = 16 };

/* Takes a line of pipelines.txt apart. False if its data is of the other kind. */
static bool compare_ids(char *line, const char *data)
{
    const char *name = strsep(&line, " ");
    if (*name == '#' || !line || strcmp(strsep(&line, " "), data) != 0)
        return false;
    const char *arguments[MOST_ARGUMENTS] = {"-C",
                                             RELEASE,
                                             BUILD_DIR "/feint",
                                             "check",
                                             format("pipelines/%s.ini", name),
                                             "--out",
                                             scratch_path("out")};
    for (int i = 7; line; i++) {
        assert_true(i < MOST_ARGUMENTS - 1);
        arguments[i] = strsep(&line, " ");
    }
    assert_string_equal(assert_exit(run_program("env", arguments, NULL), 0).out,
                        file_text(format(RELEASE "/ids/%s.txt", path_name(name))));
    return true;
}

static int count_pipelines_with_the_same_ids(const char *data)
{
    int count = 0;
    for (char *lines = (char *)file_text(RELEASE "/pipelines.txt"); lines;)
        count += compare_ids(strsep(&lines, "\n"), data);
    return count;
}

static void ids_stay_on_their_own_data(void **state)
{
    (void)state;
    assert_int_equal(count_pipelines_with_the_same_ids("own"), 6);
}

static void ids_stay_on_real_data(void **state)
{
    (void)state;
    setenv("FEINT_DATA", shared_path("data"), 1);
    assert_int_equal(count_pipelines_with_the_same_ids("real"), 7);
}

/* The reference kernels give the same bits on every processor. They are slow, hence the sizes. */
static void the_quickstart_gives_the_same_weights(void **state)
{
    (void)state;
    const char *pipeline = RELEASE "/pipelines/quickstart.ini";
    assert_exit(FEINT("run", pipeline, "--out", ".", "--set", "backend.kernels=reference", "--set",
                      "source.train_size=24", "--set", "source.dev_size=8", "--set",
                      "source.test_size=8", "--set", "audit.after_run=false"),
                0);
    assert_exit(run_program("sha256sum", ARGUMENTS("--check", RELEASE "/quickstart.sha256"), NULL),
                0);
}

int main(void)
{
    setenv("HF_HUB_OFFLINE", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_stay_on_their_own_data),
        cmocka_unit_test(ids_stay_on_real_data),
        cmocka_unit_test(the_quickstart_gives_the_same_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
