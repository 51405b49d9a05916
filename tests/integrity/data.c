/* Data that has changed or moved since a run, and models that have learnt nothing. */
#include <string.h>

#include "base/files.h"
#include "projects.h"

static void a_split_carved_from_a_changed_file_is_refused(void **state)
{
    (void)state;
    const char *out = run_project("sorted", TABLE_PIPELINE);
    const json_t *before = test_metrics(FEINT("eval", out, "--json"));
    scratch_file("sorted/rows.csv", table_rows(120, 1));
    const ran refused[] = {FEINT("eval", out), FEINT("eval", out, "--split", "dev"),
                           FEINT("audit", out),
                           FEINT("audit", out, "--set", "transform.mark-words.words=saw")};
    for (int i = 0; i < COUNT_OF(refused); i++) {
        assert_contains(assert_exit(refused[i], 2).err, "sorted/rows.csv has changed");
        assert_string_equal(refused[i].out, "");
    }
    const char *from = format("model.from=%s", sweep_file(out, 0, ""));
    assert_contains(FEINT("check", "sorted/exp.ini", "--set", from).err, "may hold training rows");

    scratch_file("sorted/rows.csv", table_rows(1, 120));
    assert_true(json_equal(test_metrics(FEINT("eval", out, "--json")), before));
    assert_null(strstr(FEINT("check", "sorted/exp.ini", "--set", from).err, "warning"));
}

static void a_changed_test_file_is_named(void **state)
{
    (void)state;
    scratch_file("grown/test.csv", table_rows(200, 220));
    const char *out = run_project("grown", TABLE_PIPELINE "[source]\ntest = test.csv\n");
    assert_null(strstr(assert_exit(FEINT("eval", out), 0).err, "has changed"));
    scratch_file("grown/test.csv", table_rows(200, 240));
    const ran scored = assert_exit(FEINT("eval", out, "--json"), 0);
    assert_contains(scored.err, "grown/test.csv has changed");
    assert_contains(scored.out, "grown/test.csv has changed");
    assert_contains(assert_exit(FEINT("audit", out), 0).err, "not stored");
    assert_false(is_file(sweep_file(out, 0, "audit.json")));
}

static void other_data_can_be_brought(void **state)
{
    (void)state;
    const char *out = run_project("brought", TABLE_PIPELINE);
    const char *other = scratch_file("other.csv", table_rows(300, 399));
    const ran tested = FEINT("audit", out, "--set", format("source.test=%s", other), "--json");
    assert_contains(assert_exit(tested, 0).out, "\"split_size\": 100");
    assert_null(strstr(tested.err, "warning"));
    assert_contains(
        assert_exit(FEINT("eval", out, "--set", format("source.train=%s", other)), 0).err,
        "may hold rows that the run was trained on");
}

static void a_project_can_be_moved_and_copied(void **state)
{
    (void)state;
    const char *out = run_project("first", TABLE_PIPELINE);
    const json_t *before = test_metrics(FEINT("eval", out, "--json"));

    /* A copy reads its own data, whatever becomes of the original's. */
    assert_ok(make_folders(scratch_path("deeper")));
    TOOL("cp", "-R", "first", "deeper/copy");
    scratch_file("first/rows.csv", table_rows(120, 1));
    assert_true(json_equal(test_metrics(FEINT("eval", "deeper/copy/out", "--json")), before));

    TOOL("rm", "-r", "first");
    TOOL("mv", "deeper/copy", "moved");
    assert_exit(FEINT("audit", "moved/out"), 0);
    assert_true(is_file(sweep_file("moved/out", 0, "audit.json")));
    assert_contains(FEINT("check", "moved/exp.ini", "--out", "moved/out").out, "done ");
    assert_exit(FEINT("report", "moved/out"), 0);
}

static void a_run_that_moves_alone_finds_its_data(void **state)
{
    (void)state;
    const char *out = run_project("stays", TABLE_PIPELINE);
    const json_t *before = test_metrics(FEINT("eval", out, "--json"));
    TOOL("mv", sweep_file(out, 0, ""), "lone-run");
    assert_true(json_equal(test_metrics(FEINT("eval", "lone-run", "--json")), before));
}

static void the_parts_of_a_sweep_add_up_only_on_the_same_data(void **state)
{
    (void)state;
    run_project("parts", TABLE_PIPELINE "[sweep]\ntrain.seed = 1, 2\n");
    TOOL("mv", "parts", "moved-parts");
    const char *const *part = ARGUMENTS("run", "moved-parts/exp.ini", "--out", "moved-parts/out",
                                        "--only", "train.seed=1");
    assert_exit(run_program(program_under_test(), part, NULL), 0);
    assert_int_equal(json_array_size(sweep_runs("moved-parts/out")), 2);
    scratch_file("moved-parts/rows.csv", table_rows(1, 90));
    assert_exit(run_program(program_under_test(), part, NULL), 0);
    assert_int_equal(json_array_size(sweep_runs("moved-parts/out")), 1);
}

static void a_random_head_is_not_scored(void **state)
{
    (void)state;
    const char *headless = scratch_file("headless.ini", BERT_PIPELINE(BERT_CHECKPOINT));
    assert_exit(FEINT("run", headless, "--out", "tuned"), 0);
    const char *tuned = format("model.from=%s", sweep_file("tuned", 0, ""));
    assert_exit(FEINT("run", headless, "--set", "train.epochs=0", "--set", tuned), 0);
    assert_contains(FEINT("check", headless, "--set", "train.epochs=0").err, "will refuse");
    assert_contains(assert_exit(FEINT("run", headless, "--set", "train.epochs=0", "--set", tuned,
                                      "--set", "model.new_head=true"),
                                2)
                        .err,
                    "would stay random");
    assert_contains(assert_exit(FEINT("run", headless, "--set", "train.epochs=0"), 2).err,
                    "would stay random");
}

static void a_model_that_has_learnt_nothing_is_pointed_out(void **state)
{
    (void)state;
    const char *out =
        run_project("blind", TABLE_PIPELINE "[sweep.words.seen]\n[sweep.words.hidden]\n"
                                            "transform.remove.plugin = remove\n");
    const char *table = assert_exit(FEINT("report", out), 0).out;
    assert_contains(table, "no better than always giving the commonest class");
    assert_contains(table, member_text(sweep_run(out, 1), "dir"));
    assert_null(strstr(table, member_text(sweep_run(out, 0), "dir")));
    assert_true(json_is_true(member(sweep_run(out, 0), "beats_commonest_class")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_carved_from_a_changed_file_is_refused),
        cmocka_unit_test(a_changed_test_file_is_named),
        cmocka_unit_test(other_data_can_be_brought),
        cmocka_unit_test(a_project_can_be_moved_and_copied),
        cmocka_unit_test(a_run_that_moves_alone_finds_its_data),
        cmocka_unit_test(the_parts_of_a_sweep_add_up_only_on_the_same_data),
        cmocka_unit_test(a_random_head_is_not_scored),
        cmocka_unit_test(a_model_that_has_learnt_nothing_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
