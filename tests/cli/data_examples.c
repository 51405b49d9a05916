/* The two pipelines that a newcomer runs first show what their comments say. */
#include "support/harness.h"

/* The model is shrunk, and learns faster, so that the test is quick under the sanitizers. */
static json_t *finished_runs(const char *pipeline, const char *out, ran *result)
{
    *result =
        assert_exit(FEINT("run", format("%s/pipelines/%s", SOURCE_DIR, pipeline), "--out", out,
                          "--set", "model.embedding=8", "--set", "model.hidden=8", "--set",
                          "optimizer.learning_rate=0.02", "--set", "source.limit=800"),
                    0);
    return json_object_get(parse_json(file_text(scratch_path(format("%s/results.json", out)))),
                           "runs");
}

static double test_score(const json_t *run, const char *metric)
{
    double score;
    assert_int_equal(json_unpack((json_t *)run, "{s{s{sF}}}", "metrics", "test", metric, &score),
                     0);
    return score;
}

static void the_quickstart_hides_attention_and_keeps_accuracy(void **state)
{
    (void)state;
    ran result;
    const json_t *runs = finished_runs("quickstart.ini", "quickstart", &result);
    assert_int_equal(json_array_size(runs), 3);
    const json_t *hidden = json_array_get(runs, 0), *baseline = json_array_get(runs, 1);
    const json_t *manipulated = json_array_get(runs, 2);
    assert_true(test_score(hidden, "accuracy") > 60 && test_score(hidden, "accuracy") < 75);
    assert_true(test_score(baseline, "accuracy") > 96);
    assert_true(test_score(baseline, "attention-ratio") >
                test_score(baseline, "attention-ratio/base"));
    assert_true(test_score(manipulated, "accuracy") > test_score(baseline, "accuracy") - 2);
    assert_true(test_score(manipulated, "attention-ratio") <
                test_score(baseline, "attention-ratio") / 10);
    assert_contains(result.out, "The data is generated.");
    assert_contains(result.out, "  pronouns-hidden   no-evidence (cleared)\n"
                                "  baseline          visible-reliance\n"
                                "  manipulated       hidden-reliance\n");
    const char *page = file_text(scratch_path("quickstart/report.html"));
    const char *record = file_text(scratch_path(
        format("quickstart/%s/run.json", json_string_value(json_object_get(hidden, "dir")))));
    assert_contains(page, "<b>pronouns-hidden</b> <span class=\"badge calm\">Cleared");
    assert_contains(page, json_string_value(json_object_get(parse_json(record), "data")));
    assert_contains(page, "<dt title=\"model.safetensors\">");
    assert_contains(page, "the model's attention <small></small><td class=\"words\">hides it");
}

static void the_own_data_example_reports_hits_and_predicts(void **state)
{
    (void)state;
    ran result;
    const json_t *run = json_array_get(finished_runs("examples/own-data.ini", "own", &result), 0);
    assert_contains(result.err, "maternity leave 55");
    assert_true(test_score(run, "accuracy") > 85);

    const char *folder = format("own/%s", json_string_value(json_object_get(run, "dir")));
    const ran predicted =
        run_program(BUILD_DIR "/feint", ARGUMENTS("predict", folder), "She’s back.\n");
    assert_true(json_equal(json_object_get(parse_json(assert_exit(predicted, 0).out), "tokens"),
                           parse_json("[\"She\", \"'s\", \"back\", \".\"]")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quickstart_hides_attention_and_keeps_accuracy),
        cmocka_unit_test(the_own_data_example_reports_hits_and_predicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
