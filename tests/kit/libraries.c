/* A library that the host cannot use stops every command, with its path and what to do. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "kit/templates.h"

static const char *pipeline_with(const char *lines)
{
    return scratch_file("p.ini", format("[source]\nplugin = synthetic\n"
                                        "[model]\nplugin = embedding-attention\n%s",
                                        lines));
}

static void assert_names(ran refused, const char *library, const char *advice)
{
    assert_exit(refused, 2);
    assert_contains(refused.err, path_name(library));
    assert_contains(refused.err, advice);
    assert_false(is_folder(scratch_path("runs")));
}

static void assert_refused_everywhere(const char *library, const char *advice)
{
    const char *pipeline = pipeline_with(format("[metric.mine]\nplugin = %s\n", library));
    assert_names(FEINT("run", pipeline), library, advice);
    assert_names(FEINT("check", pipeline), library, advice);
    assert_names(FEINT("plugins", "check", library), library, advice);
}

static const char *faulty_metric(const char *name, const char *right, const char *wrong)
{
    return compile_library(name, template_with_fault("metric", right, wrong), NULL);
}

static void a_file_that_is_no_plugin(void **state)
{
    (void)state;
    assert_refused_everywhere(scratch_path("absent.so"), "there is no library");
    assert_refused_everywhere(scratch_file("text.so", "not a library\n"), "rebuild it");
    assert_refused_everywhere(compile_library("plain.so", "int answer = 42;\n", NULL),
                              "define it with FEINT_LIBRARY");
}

static void a_library_cut_short(void **state)
{
    (void)state;
    const char *library = faulty_metric("cut.so", "", "");
    assert_int_equal(truncate(library, 5000), 0);
    assert_refused_everywhere(library, "cut short");
}

static void a_newer_abi(void **state)
{
    (void)state;
    static const char *const parts[] = {"MAJOR", "MINOR"};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        const char *newer = format("#undef FEINT_ABI_%s\n#define FEINT_ABI_%s 99\nFEINT_LIBRARY",
                                   parts[i], parts[i]);
        assert_refused_everywhere(faulty_metric("newer.so", "FEINT_LIBRARY", newer),
                                  "upgrade feint");
    }
}

static void a_missing_slot(void **state)
{
    (void)state;
    assert_refused_everywhere(faulty_metric("slot.so", ".add = add,", ""), "lacks the slot `add`");
}

static void a_missing_dependency(void **state)
{
    (void)state;
    const char *code = template_with_fault("metric", "return STATISTICS;",
                                           "extern int helper(void); return helper();");
    const char *helper = compile_library("libhelper.so", "int helper(void) { return 2; }\n", NULL);
    const char *library = compile_library("needy.so", code, helper);
    assert_exit(FEINT("plugins", "check", library), 0);
    assert_int_equal(remove(helper), 0);
    assert_refused_everywhere(library, "libhelper.so: cannot open");
    assert_refused_everywhere(library, "install what it needs");
}

static void a_repeated_name(void **state)
{
    (void)state;
    assert_refused_everywhere(faulty_metric("twice.so", "(&plugin)", "(&plugin, &plugin)"),
                              "rename or remove one");

    const char *rival = faulty_metric("more/rival.so", "\"my-metric\"", "\"accuracy\"");
    const char *pipeline = pipeline_with("[metric.accuracy]\n[pipeline]\nplugin_path = more\n");
    assert_names(FEINT("run", pipeline), rival, "rename or remove one");
    setenv("FEINT_PLUGIN_PATH", scratch_path("more"), 1);
    const ran listed = FEINT("plugins");
    unsetenv("FEINT_PLUGIN_PATH");
    assert_names(listed, rival, "two metric plugins are called 'accuracy'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_no_plugin),
        cmocka_unit_test(a_library_cut_short),
        cmocka_unit_test(a_newer_abi),
        cmocka_unit_test(a_missing_slot),
        cmocka_unit_test(a_missing_dependency),
        cmocka_unit_test(a_repeated_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
