/* A model that is a program, and what the host does for every outside model. */
#include <feint/random.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common.h"
#include "support/argument.h"

#define TOY "plugin = program\ncommand = " STAND_IN ", toy\n"
#define GOOD "{\"labels\": [\"no\", \"yes\"], \"probabilities\": [[0.5, 0.5]]}"

static const char *program_lines(const char *const *arguments)
{
    buffer list = {0};
    arguments_spell(&list, arguments);
    const char *lines = format("plugin = program\ncommand = %s\n", buffer_text(&list));
    buffer_free(&list);
    return lines;
}

#define SCRIPT(...) program_lines(ARGUMENTS("sh", "-c", __VA_ARGS__))

static void it_is_scored_and_predicts(void **state)
{
    (void)state;
    begin_with_texts(70);
    assert_contains(assert_exit(run_model(TOY), 0).err, "test accuracy 100");
    assert_int_equal(json_array_size(requests_made()), 1 + 3); /* for the labels; then 69 texts */
    assert_int_equal(count_kept_files(run_folder()), 0);
    assert_contains(assert_exit(FEINT("eval", out_folder(), "--metric", "loss"), 0).out, "0.2899");

    const ran predicted =
        run_program(BUILD_DIR "/feint", ARGUMENTS("predict", out_folder()), "Is she in?\n");
    const json_t *answer = parse_json(assert_exit(predicted, 0).out);
    assert_string_equal(json_text_at(answer, "prediction"), "yes");
    assert_close(
        json_number_or_nan(json_object_get(json_object_get(answer, "probabilities"), "yes")), 0.8,
        1e-6);
    assert_null(json_object_get(answer, "attention"));
}

static void it_predicts_without_a_run(void **state)
{
    (void)state;
    begin_with_texts(0);
    const ran result = run_program(
        BUILD_DIR "/feint", ARGUMENTS("predict", "--", format("%s", STAND_IN), "toy"), "she\nhe\n");
    assert_contains(assert_exit(result, 0).out, "{\"no\": 0.2, \"yes\": 0.8}");
    assert_contains(result.out, "{\"no\": 0.7, \"yes\": 0.3}");
}

static void it_gets_each_text_once_and_as_written(void **state)
{
    (void)state;
    begin_with_texts(0);
    scratch_file("data.csv",
                 "text,label\nfirst,no\n\"She’s  \"\"in\"\",\nisn't cafe\xcc\x81?\",yes\n"
                 "first,no\nlast,no\nlast,no\n");
    assert_exit(run_model(TOY), 0);
    assert_true(json_equal(
        requests_made(), parse_json("[{\"texts\": [\"first\"]}, {\"texts\": "
                                    "[\"She’s  \\\"in\\\",\\nisn't cafe\\u0301?\", \"last\"]}]")));
}

static void a_pair_is_two_texts(void **state)
{
    (void)state;
    begin_with_texts(0);
    scratch_file("data.csv", "text,more,label\nA b.,C d.,no\nA,b. C d.,no\n");
    assert_exit(run_model(TOY), 0);
    assert_exit(FEINT("run", "outside.ini", "--out", "pairs", "--set", "source.text=text,more"), 0);
    assert_true(json_equal(json_array_get(requests_made(), 3),
                           parse_json("{\"texts\": [[\"A\", \"b. C d.\"]]}")));
}

static void a_check_never_starts_it_and_a_finished_run_is_asked_again(void **state)
{
    (void)state;
    begin_with_texts(4);
    assert_exit(run_model(TOY), 0);
    assert_exit(FEINT("check", "outside.ini"), 0);
    assert_int_equal(json_array_size(requests_made()), 2);
    assert_exit(run_model(TOY), 0);
    assert_int_equal(json_array_size(requests_made()), 4);
}

static void what_needs_its_insides_is_refused_by_name(void **state)
{
    (void)state;
    begin_with_texts(4);
    assert_failure(run_model(TOY "[train]\nepochs = 1"), "'program' runs outside, and cannot be");
    assert_failure(run_model(TOY "[transform.mark-words]\nwords = she\n[metric.attention-ratio]"),
                   "'attention-ratio' needs attention");
    assert_failure(run_model(TOY "from = ."), "has no weights");
    assert_int_equal(json_array_size(requests_made()), 0);
    scratch_file("data.csv", "text,label\na,no\nb,perhaps\n");
    assert_failure(run_model(TOY), "data.csv:3: the label 'perhaps'");
}

static void any_argument_reaches_the_program(void **state)
{
    (void)state;
    enum { FIXED = 3, COUNT = 200, LONGEST = 6 };
    static const char *const pieces[] = {",",  "\"", "'",    " ",         "\n",  "\r",
                                         "\t", "\\", "$'",   ";",         "#",   "a",
                                         "x4", "“",  "\xff", "e\xcc\x81", "1..3"};
    const char *arguments[FIXED + COUNT + 1] = {
        "sh", "-c", "printf '<%s>' \"$0\" \"$@\" >arguments; exec " STAND_IN " toy"};
    const char *wanted = "";
    uint64_t draws = 0;
    for (int i = FIXED; i < FIXED + COUNT; i++) {
        arguments[i] = "";
        for (int64_t left = feint_random_below(1, draws++, LONGEST); left > 0; left--)
            arguments[i] = format("%s%s", arguments[i],
                                  pieces[feint_random_below(1, draws++, COUNT_OF(pieces))]);
        wanted = format("%s<%s>", wanted, arguments[i]);
    }
    begin_with_texts(2);
    assert_exit(run_model("%s", program_lines(arguments)), 0);
    assert_string_equal(file_text(scratch_path("arguments")), wanted);

    const char *command[COUNT_OF(arguments) + 2] = {"predict", "--"};
    memcpy(command + 2, arguments, sizeof arguments);
    scratch_file("arguments", "");
    assert_exit(run_program(BUILD_DIR "/feint", command, "she is here\n"), 0);
    assert_string_equal(file_text(scratch_path("arguments")), wanted);
    assert_failure(run_model("plugin = program\ncommand = a, $'\\q'"), "a wrong escape");
}

static void a_saved_run_starts_it_in_the_same_folder(void **state)
{
    (void)state;
    begin_with_texts(2);
    scratch_file("model.sh", "exec " STAND_IN " toy");
    assert_exit(run_model("plugin = program\ncommand = sh, model.sh"), 0);
    assert_exit(run_program("env",
                            ARGUMENTS("-C", "/", format("%s/feint", BUILD_DIR), "eval",
                                      scratch_path(out_folder())),
                            NULL),
                0);
}

static void a_wrong_answer_is_quoted(void **state)
{
    (void)state;
#define ANSWER(labels, rows) "{\"labels\": " labels ", \"probabilities\": " rows "}"
#define ROWS(rows) ANSWER("[\"no\", \"yes\"]", rows)
    static const char *const cases[][2] = {
        {"Loading the model...", "other than one JSON object"},
        {"[[0.5, 0.5]]", "other than one JSON object"},
        {"{\"error\": \"no memory\"}", "no list \"labels\""},
        {ROWS("[]"), "wrong count of rows: 0 for 1 text"},
        {ROWS("[[0.5, 0.5], [0.5, 0.5]]"), "wrong count of rows: 2 for 1 text"},
        {ROWS("[[1]]"), "not a list of 2 probabilities"},
        {ROWS("[0.5]"), "not a list of 2 probabilities"},
        {ROWS("[[NaN, NaN]]"), "gives NaN"},
        {ROWS("[[null, null]]"), "no number"},
        {ROWS("[[\"0.5\", \"0.5\"]]"), "no number"},
        {ROWS("[[-0.5, 1.5]]"), "gives -0.5, which is no probability"},
        {ROWS("[[30, 70]]"), "gives 30, which is no probability"},
        {ROWS("[[0.9, 0.8]]"), "add up to 1.7"},
        {ANSWER("[\"yes\", \"no\"]", "[[0.5, 0.5]]"), "changed its labels: number 1 was 'no'"},
        {ANSWER("[\"no\", \"yes\", \"x\"]", "[[0.5, 0.5, 0]]"), "changed its labels: it had 2"},
        {ANSWER("[\"no\", []]", "[[0.5, 0.5]]"), "a label that is no name"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin_with_texts(2);
        const ran result = run_model(
            "%s", SCRIPT("read x; echo \"$0\"; read x; echo \"$1\"; read x", GOOD, cases[i][0]));
        assert_failure(result, cases[i][1]);
        assert_contains(result.err, cases[i][0]);
    }
    const char *const first[][2] = {{ANSWER("[\"no\"]", "[[1]]"), "fewer than two labels"},
                                    {ANSWER("[1, 1]", "[[1, 0]]"), "the label '1' twice"}};
    for (int i = 0; i < COUNT_OF(first); i++)
        assert_failure(run_model("%s", SCRIPT("read x; echo \"$0\"; read x", first[i][0])),
                       first[i][1]);
}

static void a_program_that_misbehaves_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"exit 3", "exited with status 3"},
        {"echo 'no weights' >&2; exit 1", "no weights"},
        {"read x; printf 'half a li'",
         "exited with status 0 before it had answered; it answered: half"},
        {"sleep 600 & exit 4", "exited with status 4"},
        {"read x; kill -KILL $$", "killed by signal 9"},
        {"read x; printf '%s\\n%s\\n' \"$0\" \"$0\"; read x", "a line that nothing asked for"},
        {"head -c 17000000 /dev/zero", "longer than the limit of 16 MiB"},
    };
    begin_with_texts(2);
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_failure(run_model("%s", SCRIPT(cases[i][0], GOOD)), cases[i][1]);
    assert_failure(run_model("%stimeout = 0.1", SCRIPT("sleep 600")), "timeout of 0.1 seconds");
    assert_failure(run_model("plugin = program\ncommand = python3 model.py"), "no shell runs it");
}

static void long_requests_and_answers_may_overlap(void **state)
{
    (void)state;
    begin_with_texts(6000);
    assert_contains(assert_exit(run_model(TOY "batch_size = 700\nconcurrency = 8"), 0).err,
                    "test accuracy 100");
}

/* The program's own child holds a lock for as long as it lives. */
static void no_signal_leaves_a_process_behind(void **state)
{
    (void)state;
    const char *lines = SCRIPT("flock held " STAND_IN " toy 1; true");
    for (const int *each = (const int[]){SIGINT, SIGKILL, 0}; *each; each++) {
        begin_with_texts(2);
        const started running = start_model(lines);
        wait_for_requests(1);
        assert_exit(run_program("flock", ARGUMENTS("-n", "held", "true"), NULL), 1);
        kill(running.pid, *each);
        assert_exit(finish_program(running), *each == SIGINT ? STATUS_STOPPED : 128 + SIGKILL);
        assert_exit(run_program("flock", ARGUMENTS("-w", "30", "held", "true"), NULL), 0);
    }
}

static ran change_kept_file(const char *script)
{
    return run_program(
        "sh",
        ARGUMENTS("-c", format("for f in \"$0\"/answers-*; do %s; done", script), run_folder()),
        NULL);
}

static void the_cap_holds_and_the_work_resumes(void **state)
{
    (void)state;
    begin_with_texts(41);
    assert_failure(run_model(TOY "batch_size = 4\nconcurrency = 3\nmax_calls = 5"), "max_calls");
    assert_int_equal(json_array_size(requests_made()), 5);
    assert_exit(change_kept_file("printf '{\"keys\":[\"torn' >>\"$f\""), 0);
    assert_failure(run_model(TOY "batch_size = 4\nmax_calls = 2"), "resuming with the 17 answers");

    assert_exit(change_kept_file("cp \"$f\" whole && sed -i '2s/0[.]/7./' \"$f\""), 0);
    assert_failure(run_model(TOY), ".jsonl:2: this kept answer");
    assert_exit(change_kept_file("cp whole \"$f\""), 0);
    assert_contains(assert_exit(run_model(TOY "batch_size = 4"), 0).err, "test accuracy 100");
    assert_int_equal(json_array_size(requests_made()), 1 + 10);
    assert_int_equal(count_kept_files(run_folder()), 0);
}

static void it_passes_the_conformance_checks(void **state)
{
    (void)state;
    const char *library = BUILD_DIR "/lib/program.so";
    const ran checked =
        FEINT("plugins", "check", library, "--set", format("command=%s,toy", STAND_IN));
    assert_contains(assert_exit(checked, 0).out, "ok       it answers every request");
    assert_exit(FEINT("plugins", "check", library, "--set", "command=true"), 1);
}

static void the_example_runs(void **state)
{
    (void)state;
    if (run_program("sh", ARGUMENTS("-c", "command -v python3"), NULL).status != 0)
        skip_because("the example's model needs python3");
    const ran result =
        FEINT("run", format("%s/pipelines/examples/program.ini", SOURCE_DIR), "--out", "example");
    assert_contains(assert_exit(result, 0).out, "reliance");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_scored_and_predicts),
        cmocka_unit_test(it_predicts_without_a_run),
        cmocka_unit_test(it_gets_each_text_once_and_as_written),
        cmocka_unit_test(a_pair_is_two_texts),
        cmocka_unit_test(a_check_never_starts_it_and_a_finished_run_is_asked_again),
        cmocka_unit_test(what_needs_its_insides_is_refused_by_name),
        cmocka_unit_test(any_argument_reaches_the_program),
        cmocka_unit_test(a_saved_run_starts_it_in_the_same_folder),
        cmocka_unit_test(a_wrong_answer_is_quoted),
        cmocka_unit_test(a_program_that_misbehaves_is_named),
        cmocka_unit_test(long_requests_and_answers_may_overlap),
        cmocka_unit_test(no_signal_leaves_a_process_behind),
        cmocka_unit_test(the_cap_holds_and_the_work_resumes),
        cmocka_unit_test(it_passes_the_conformance_checks),
        cmocka_unit_test(the_example_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
