/* `feint plugins new` in the build tree. The script `installation` builds every kind. */
#include <string.h>

#include "base/files.h"
#include "support/harness.h"

static void a_project_finds_the_build_tree(void **state)
{
    (void)state;
    scratch_file("a folder/other", "");
    /* CMake keeps the target "test" for itself. */
    assert_exit(FEINT("plugins", "new", "penalty", "a folder/test"), 0);
    assert_null(strstr(file_text(scratch_path("a folder/test/test.c")), "my-penalty"));
    assert_exit(run_program("cmake",
                            ARGUMENTS("-S", "a folder/test", "-B", "a folder/test/build",
                                      format("-DCMAKE_C_COMPILER=%s", COMPILER)),
                            NULL),
                0);
    assert_exit(run_program("cmake", ARGUMENTS("--build", "a folder/test/build"), NULL), 0);
    assert_contains(assert_exit(FEINT("plugins", "check", "a folder/test/build/test.so"), 0).out,
                    "penalty/test");
    assert_exit(FEINT("check", "a folder/test/test.ini"), 0);
}

static void nothing_is_overwritten(void **state)
{
    (void)state;
    const char *mine = scratch_file("my_own/my_own.c", "precious");
    assert_contains(assert_exit(FEINT("plugins", "new", "metric", "my_own"), 2).err, "exists");
    assert_string_equal(file_text(mine), "precious");
    assert_false(is_file(scratch_path("my_own/CMakeLists.txt")));
}

static void mistakes_are_explained(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"metrics", "mine", "the kinds are source, transform, tokenizer, model"},
        {"backend", "mine", "no template for 'backend'"},
        {"metric", "My Metric", "cannot name a plugin"},
        {"metric", "accuracy", "there is a metric called 'accuracy'"},
        {"metric", "absent/mine", "cannot create"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(assert_exit(FEINT("plugins", "new", cases[i][0], cases[i][1]), 2).err,
                        cases[i][2]);
        assert_false(is_folder(scratch_path(cases[i][1])));
    }
    assert_contains(assert_exit(FEINT("plugins", "new", "metric"), 2).err, "usage");
    assert_contains(assert_exit(FEINT("plugins", "check"), 2).err, "usage");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_project_finds_the_build_tree),
        cmocka_unit_test(nothing_is_overwritten),
        cmocka_unit_test(mistakes_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
