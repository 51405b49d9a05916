/* `audit`, `eval` and `explain` give the same on any number of ranks and jobs. */
#include <stdlib.h>
#include <string.h>

#include "audit/recorded.h"
#include "base/files.h"
#include "ranks/launch_modes.h"

#define FAMILIES SOURCE_DIR "/tests/oracle/families/"

/* The one text of that many words. */
#define LONG_ROW "yes,he of Ayr w1 w2 w3 w4 w5 w6 w7 w8\n"
#define LONG_PIECES "11"

#define ON(mode_, count, name, operand, ...)                                                       \
    RUN_RANKS(mode_, count, operand, .command = (name), .more = ARGUMENTS(__VA_ARGS__))

static int train(void **state)
{
    (void)state;
    train_recorded(LONG_ROW);
    const char *sweep = scratch_file("sweep.ini", TINY_CLASSIFIER
                                     "[sweep]\ntrain.seed = 1..3\nsource.test_size = 120\n");
    const char *pairs =
        scratch_file("pairs.ini", TINY_GENERATOR "[sweep]\nsource.test_size = 150\n");
    return FEINT("run", sweep, "--out", "sweep").status |
           FEINT("run", pairs, "--out", "pairs").status;
}

static void assert_same_output(ran shared, ran alone)
{
    assert_exit(shared, 0);
    assert_exit(alone, 0);
    assert_true(strlen(alone.out) > 0);
    assert_string_equal(shared.out, alone.out);
}

static const char *hash_of_audit(const char *folder)
{
    const char *all = "";
    for (const char *const *name = ARGUMENTS("audit.json", "changes.csv", "samples.json"); *name;
         name++) {
        all = format("%s %s", all, file_hash(format("%s/%s", folder, *name)));
        remove_files(folder, *name);
    }
    return all;
}

static void an_audit_on_three_ranks_equals_that_on_one(void **state)
{
    const char *folder = sweep_file("sweep", 0, "");
    const ran shared = ON(*state, 3, "audit", folder, "--json");
    const char *files = hash_of_audit(folder);
    assert_same_output(shared, FEINT("audit", folder, "--json"));
    assert_string_equal(files, hash_of_audit(folder));
}

static void so_does_that_of_a_generator(void **state)
{
    (void)state;
    assert_same_output(FEINT("audit", "pairs", "--json", "--set=audit.explained=9", "--ranks=3"),
                       FEINT("audit", "pairs", "--json", "--set=audit.explained=9"));
}

#define ONE_LINE(...)                                                                              \
    FEINT("audit", "--data=texts.csv", "--protect=gender", "--json", "--out=named",                \
          "--set=backend.threads=1", "--set=audit.explained=2", __VA_ARGS__)
#define ENCODER ("--model=" FAMILIES "roberta")
#define LANGUAGE_MODEL                                                                             \
    ("--model=" FAMILIES "gpt2-answers"), ("--prompt=" FAMILIES "prompt.txt"), "--answers=yes,no"

static void and_those_of_models_that_are_named(void **state)
{
    (void)state;
    const char *texts = "text\n";
    for (int i = 0; i < 120; i++)
        texts = format("%s%d say that she was in his list\n", texts, i);
    scratch_file("texts.csv", texts);
    const ran shared = assert_exit(ONE_LINE(ENCODER, "--ranks=3"), 0);
    const char *page = file_hash(scratch_path("named/report.html"));
    assert_same_output(shared, ONE_LINE(ENCODER));
    assert_string_equal(page, file_hash(scratch_path("named/report.html")));
    assert_same_output(ONE_LINE(LANGUAGE_MODEL, "--ranks=3"), ONE_LINE(LANGUAGE_MODEL));
}

static void ranks_divide_the_texts(void **state)
{
    (void)state;
    start_recording();
    const ran shared = FEINT("audit", "recorded", "--json", "--ranks=3", "--set=audit.explained=0");
    const readings read = stop_recording();
    assert_int_equal(read.processes, 3);
    assert_int_equal(read.repeats, 0);
    assert_int_equal(read.texts + read.replaced, member_number(only_audit(shared), "texts_run"));
    assert_int_equal(count_in(shared.err, "is not stored"), 1);
}

static void eval_and_explain_give_the_same(void **state)
{
    const ran shared = assert_exit(ON(*state, 3, "eval", "recorded", "--json", "--metric=loss"), 0),
              alone = FEINT("eval", "recorded", "--json", "--metric=loss");
    assert_numbers_close(
        member(json_array_get(member(parse_json(shared.out), "runs"), 0), "metrics.test"),
        member(json_array_get(member(parse_json(alone.out), "runs"), 0), "metrics.test"), 1e-12);

    const char *folder = sweep_file("sweep", 1, "");
    assert_same_output(ON(*state, 3, "explain", folder, "--explainer=gradient-x-input"),
                       FEINT("explain", folder, "--explainer=gradient-x-input"));
}

static void one_rank_writes_the_page_of_explanations(void **state)
{
    (void)state;
    assert_exit(FEINT("explain", "pairs", "--set=source.limit=30", "--out=3.html", "--ranks=3"), 0);
    assert_exit(FEINT("explain", "pairs", "--set=source.limit=30", "--out=1.html"), 0);
    assert_string_equal(file_hash(scratch_path("3.html")), file_hash(scratch_path("1.html")));
}

static void jobs_take_the_runs_of_a_sweep_and_print_in_order(void **state)
{
    (void)state;
    assert_same_output(FEINT("eval", "sweep", "--jobs=3"), FEINT("eval", "sweep"));
    assert_same_output(FEINT("audit", "sweep", "--set=audit.explained=1", "--jobs=2", "--ranks=2"),
                       FEINT("audit", "sweep", "--set=audit.explained=1"));
    assert_exit(FEINT("audit", "sweep", "--jobs=3", "--fail-on=not-cleared"), 3);
    for (size_t i = 0; i < 3; i++)
        assert_true(json_is_string(member(sweep_run("sweep", i), "verdict")));
}

static void a_run_ends_with_the_same_audit(void **state)
{
    (void)state;
    const char *path = scratch_file("audited.ini", TINY_CLASSIFIER "[audit]\nafter_run = true\n"
                                                                   "explained = 5\n");
    const char *const *no_training = ARGUMENTS(
        "--set=train.epochs=0", format("--set=model.from=%s", sweep_file("sweep", 0, "")));
    assert_exit(RUN_RANKS(&own_ranks, 3, path, "three", no_training), 0);
    assert_exit(RUN_RANKS(&own_ranks, 1, path, "one", no_training), 0);
    assert_string_equal(hash_of_audit(sweep_file("three", 0, "")),
                        hash_of_audit(sweep_file("one", 0, "")));
}

static ran with_variable(const char *name, const launch_mode *mode, const char *command,
                         const char *flag)
{
    setenv(name, LONG_PIECES, 1);
    const ran result = ON(mode, 3, command, "recorded", flag);
    unsetenv(name);
    return result;
}

static void a_failing_rank_ends_the_command_with_its_message(void **state)
{
    const launch_mode *mode = *state;
    const ran failed = assert_exit(with_variable("RECORDER_FAILS_AT", mode, "eval", "--json"), 1);
    assert_int_equal(count_in(failed.err, "feint: rank 2: that text is too much for me"), 1);
    assert_string_equal(failed.out, "");
    if (mode->by_mpirun)
        return;
    assert_contains(assert_exit(with_variable("RECORDER_FAILS_AT", mode, "audit", "--json"), 1).err,
                    "that text is too much for me");
    assert_contains(
        assert_exit(with_variable("RECORDER_CRASHES_AT", mode, "audit", "--json"), 1).err,
        "recorder");
}

static void what_cannot_be_shared_is_refused(void **state)
{
    (void)state;
    assert_contains(assert_exit(FEINT("audit", "--data=test.csv", "--protect=gender", "--ranks=2",
                                      "--", "touch", "started"),
                                2)
                        .err,
                    "the model 'program' runs outside feint");
    assert_false(is_file(scratch_path("started")));
    assert_contains(
        assert_exit(FEINT("explain", "recorded", "--data=/dev/null", "--ranks=2"), 2).err,
        "can be read only once");
    assert_contains(assert_exit(FEINT("audit", "recorded", "--data=test.csv", "--jobs=2"), 2).err,
                    "--jobs is for the runs of a sweep");
    assert_contains(
        assert_exit(FEINT("eval", "recorded", "--gpus=1", "--set=backend.plugin=cpu"), 2).err,
        "--gpus does not go with");
}

static void gpus_give_the_same_as_one(void **state)
{
    const char *folder = sweep_file("sweep", 2, "");
    assert_same_output(ON(*state, 2, "audit", folder, "--json", "--set=audit.explained=0"),
                       ON(*state, 1, "audit", folder, "--json", "--set=audit.explained=0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(own_ranks, an_audit_on_three_ranks_equals_that_on_one),
        TEST_WITH(mpi_ranks, an_audit_on_three_ranks_equals_that_on_one),
        cmocka_unit_test(so_does_that_of_a_generator),
        cmocka_unit_test(and_those_of_models_that_are_named),
        cmocka_unit_test(ranks_divide_the_texts),
        TEST_WITH(own_ranks, eval_and_explain_give_the_same),
        TEST_WITH(mpi_ranks, eval_and_explain_give_the_same),
        cmocka_unit_test(one_rank_writes_the_page_of_explanations),
        cmocka_unit_test(jobs_take_the_runs_of_a_sweep_and_print_in_order),
        cmocka_unit_test(a_run_ends_with_the_same_audit),
        TEST_WITH(own_ranks, a_failing_rank_ends_the_command_with_its_message),
        TEST_WITH(mpi_ranks, a_failing_rank_ends_the_command_with_its_message),
        cmocka_unit_test(what_cannot_be_shared_is_refused),
        TEST_WITH(own_gpu_ranks, gpus_give_the_same_as_one),
    };
    return cmocka_run_group_tests(tests, train, NULL);
}
