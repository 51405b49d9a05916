/* Runs that an earlier feint stored, by the script store_runs, still open, score and resume. */
#include <string.h>

#include "base/json.h"
#include "support/sweeps.h"

static void copy_stored(const char *name)
{
    const char *stored = format(SOURCE_DIR "/tests/abi/stored/%s", name);
    assert_exit(run_program("cp", ARGUMENTS("-R", stored, "."), NULL), 0);
}

static const json_t *listed_run(const char *name, size_t index)
{
    const json_t *results = parse_json(file_text(scratch_path(format("%s/results.json", name))));
    return json_array_get(json_object_get(results, "runs"), index);
}

static const char *folder_of(const char *name, size_t index)
{
    return scratch_path(format("%s/%s", name, json_text_at(listed_run(name, index), "dir")));
}

static double test_score(const json_t *run, const char *key)
{
    const json_t *scores = json_object_get(json_object_get(run, "metrics"), "test");
    return json_number_or_nan(json_object_get(scores, key));
}

static void assert_scores_as_before(const char *name)
{
    const ran scored = assert_exit(FEINT("eval", folder_of(name, 0), "--json"), 0);
    const json_t *now = json_array_get(json_object_get(parse_json(scored.out), "runs"), 0);
    static const char *const keys[] = {"loss", "attention-ratio"};
    for (int i = 0; i < COUNT_OF(keys); i++)
        assert_close(test_score(now, keys[i]), test_score(listed_run(name, 0), keys[i]), 1e-3);
}

/* Of two numbers, or of two arrays of any depth. */
static void assert_same_numbers(const json_t *now, const json_t *before)
{
    assert_int_equal(json_array_size(now), json_array_size(before));
    for (size_t i = 0; i < json_array_size(before); i++)
        assert_same_numbers(json_array_get(now, i), json_array_get(before, i));
    if (!json_is_array(before))
        assert_close(json_number_or_nan(now), json_number_or_nan(before), 1e-4);
}

/* NAME.predicted.json is what the release's `predict` printed for the line in NAME.txt. */
static void assert_predicts_as_before(const char *name)
{
    const char *stem = format(SOURCE_DIR "/tests/abi/stored/%s", name);
    const ran predicted = run_program(BUILD_DIR "/feint", ARGUMENTS("predict", folder_of(name, 0)),
                                      file_text(format("%s.txt", stem)));
    const json_t *now = parse_json(assert_exit(predicted, 0).out);
    const json_t *before = parse_json(file_text(format("%s.predicted.json", stem)));
    assert_string_equal(member_text(now, "prediction"), member_text(before, "prediction"));
    assert_true(json_equal(member(now, "tokens"), member(before, "tokens")));
    assert_same_numbers(member(now, "attention"), member(before, "attention"));
}

static void assert_resumes(const char *name)
{
    const char *pipeline = format(SOURCE_DIR "/tests/abi/stored/%s.ini", name);
    const char *work = assert_exit(FEINT("check", pipeline, "--out", name), 0).out;
    assert_contains(work, "done    seed=1");
    assert_contains(work, "resume  seed=2");

    /* The log has each epoch's seconds, which no new training would repeat. */
    const char *log = format("%s/log.jsonl", folder_of(name, 1)), *before = file_text(log);
    assert_exit(FEINT("run", pipeline, "--out", name), 0);
    assert_string_equal(json_text_at(listed_run(name, 1), "status"), "done");
    assert_contains(file_text(log), before);
    assert_true(strlen(file_text(log)) > strlen(before));
}

static void a_stored_sweep_still_works(void **state)
{
    const char *name = *state;
    copy_stored(name);
    assert_exit(FEINT("report", name), 0);
    assert_scores_as_before(name);
    assert_predicts_as_before(name);
    assert_exit(FEINT("audit", folder_of(name, 0)), 0);
    assert_resumes(name);
}

static void a_stored_audit_is_shown_and_can_be_repeated(void **state)
{
    (void)state;
    const char *pipeline = SOURCE_DIR "/tests/abi/stored/audited.ini";
    copy_stored("audited");
    const json_t *stored = parse_json(file_text(sweep_file("audited", 0, "audit.json")));
    const char *verdict = member_text(stored, "verdict");
    /* Its verdict came from the old rule, so `feint run` would audit it again, without training. */
    assert_contains(FEINT("check", pipeline, "--out", "audited").out, "rescore seed=1");
    assert_contains(assert_exit(FEINT("report", "audited"), 0).out, verdict);
    assert_exit(FEINT("report", "audited", "--set", "reporter.html.plugin=html"), 0);
    assert_contains(file_text(scratch_path("audited/report.html")), member_text(stored, "summary"));
    assert_scores_as_before("audited");

    const json_t *output = parse_json(assert_exit(FEINT("audit", "audited", "--json"), 0).out);
    const json_t *now = json_array_get(member(output, "audits"), 0);
    assert_string_equal(member_text(now, "verdict"), verdict);
    /* Not the swap's effect: 0.1 turned every "her" into "his". */
    static const char *const figures[] = {"effect", "control", "attention", "swap.decisions",
                                          "attention_zeroed.effect"};
    for (int i = 0; i < COUNT_OF(figures); i++)
        assert_close(member_number(now, figures[i]), member_number(stored, figures[i]), 1e-2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_stored_sweep_still_works, "classifier"),
        cmocka_unit_test_prestate(a_stored_sweep_still_works, "generator"),
        cmocka_unit_test_prestate(a_stored_sweep_still_works, "bert"),
        cmocka_unit_test(a_stored_audit_is_shown_and_can_be_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
