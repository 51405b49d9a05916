/* What the html reporter writes, read without a browser. */
#include <feint/random.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "sweeps.h"

static json_t *groups_of(const char *page)
{
    return parse_json(between(page, "id=\"samples\">", "</script>"));
}

static json_t *condition_at(const char *page, size_t group, size_t place)
{
    json_t *conditions = json_object_get(json_array_get(groups_of(page), group), "conditions");
    assert_non_null(json_array_get(conditions, place));
    return json_array_get(conditions, place);
}

static void a_large_sweep_is_small_and_whole(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    fill_table3(&sweep);
    const char *page = page_of(&sweep, ARGUMENTS("rows=model,condition", "columns=data"));
    assert_string_equal(sweep.toy.file, "report.html");
    assert_in_range(strlen(page), 1, 600 * 1000);
    assert_contains(page, "default-src 'none'");
    assert_int_equal(count_of(page, "://") + count_of(page, "{{"), 0);

    assert_contains(page, "90 of 120 audited models rely on the marked words.");
    assert_contains(page, "60 rely on the marked words while their attention hides it");

    assert_int_equal(count_of(page, "<details class=\"audit\">"), 24);
    assert_int_equal(count_of(page, "Hidden reliance <small>5/5 seeds"), 12);
    assert_contains(page, "<td>97.5 <small>± 0.8</small></td><td>60.0 <small>± 31.6</small>");
    assert_contains(page, "mean ± SD of 5/5 seeds");
    assert_int_equal(json_array_size(groups_of(page)), 6);
    assert_int_equal(count_of(page, "\"words\":"), 24 * 12);

    const char *tradeoff = file_text(scratch_path("report-tradeoff.svg"));
    assert_contains(tradeoff, "<svg xmlns=\"http://www.w3.org/2000/svg\"");
    assert_contains(tradeoff, "lambda-1: λ = 1, accuracy 91.5, attention-ratio 0.010");
    assert_int_equal(count_of(tradeoff, ": λ = "), 24);
    assert_int_equal(count_of(tradeoff, "stroke=\"#999\""), 6 * 2);
    /* Runs without marked words have no curve of attention. */
    assert_int_equal(count_of(file_text(scratch_path("report-curves.svg")), "stroke-opacity"),
                     120 + 120 + 90);
}

static void only_runs_that_differ_in_lambda_are_paired(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    add_run(&sweep, ARGUMENTS("condition=uniform"), "0", "uniform", 80, 5);
    add_run(&sweep, ARGUMENTS("condition=strong"), "1", "plain", 90, 0.1);
    add_run(&sweep, ARGUMENTS("condition=baseline"), "0", "plain", 95, 50);
    add_run(&sweep, ARGUMENTS("condition=weak"), "0.1", "plain", 93, 1);
    save_sentences(add_run(&sweep, ARGUMENTS("condition=alone"), "1", "wide", 91, 0.2), "he", 3, 1,
                   0.5);
    const char *page = page_of(&sweep, NULL);
    const int baselines[] = {0, 2, 2, 2, 4};
    for (size_t i = 0; i < COUNT_OF(baselines); i++)
        assert_int_equal(json_integer_at(condition_at(page, 0, i), "baseline"), baselines[i]);
}

static void lambda_may_be_a_swept_key_before_other_axes(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    for (int i = 0; i < 4; i++)
        add_run(&sweep, ARGUMENTS(format("penalty.lambda=%d", i / 2), i % 2 ? "data=b" : "data=a"),
                format("%d", i / 2), "plain", 90, 1);
    save_sentences(&sweep.toy.runs[0].run, "he", 3, 1, 0.5);
    const char *page = page_of(&sweep, NULL);
    assert_string_equal(json_text_at(json_array_get(groups_of(page), 1), "name"), "b");
    assert_string_equal(json_text_at(condition_at(page, 1, 1), "name"), "penalty.lambda = 1");
    assert_int_equal(json_integer_at(condition_at(page, 1, 1), "baseline"), 0);
}

static void a_tiny_share_survives_rounding(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    save_sentences(add_run(&sweep, NULL, "1", "plain", 90, 1), "he", 3, 1, 2e-7);
    const char *page = page_of(&sweep, NULL);
    assert_contains(page, "\"attention\":[[[0,500,500],2e-07]]");
    assert_contains(page, "[\"gradient-x-input\",[[375,-250,375],0.375]]");
}

static void the_headline_follows_the_gravest_verdict(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"a later kind", "No run has been audited."},
        {"too-few-examples", "Too few examples hold a marked word"},
        {"no-evidence", "That does not prove that there is none."},
        {"reliance", "alarm\"><p class=\"headline\">1 of 3 audited models relies"},
        {"visible-reliance", "<span class=\"badge alarm\">Visible reliance"},
        {"hidden-reliance", "3 of 5 audited models rely on the marked words.</p><p>One relies"},
    };
    page_sweep sweep = {0};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        save_audit(add_run(&sweep, ARGUMENTS(format("case=c%d", i)), "0", "plain", 90, 1),
                   cases[i][0], "Because.");
        assert_contains(page_of(&sweep, NULL), cases[i][1]);
    }
}

static void troubled_runs_are_shown_as_such(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    feint_run *runs[4];
    for (int i = 0; i < COUNT_OF(runs); i++) {
        runs[i] = add_run(&sweep, ARGUMENTS(format("train.seed=%d", i + 1)), "1", "plain", 90, 1);
        save_audit(runs[i], "hidden-reliance", "Because.");
        save_sentences(runs[i], "he", 3, 1, 0.5);
    }
    runs[0]->status = FEINT_RUN_FAILED;
    runs[0]->error = "a gradient is not finite";
    runs[1]->status = FEINT_RUN_STOPPED;
    save_in(runs[2], "audit.json", "{\"format\": 2, \"verdict\": \"no-evidence\"}");
    save_in(runs[2], "samples.json", "{\"format\": 1, \"samples\": [");
    save_in(runs[2], "log.jsonl", "{\"form");

    stage *reporter = open_stage("reporter", "html", NULL);
    const char *page = toy_sweep_report(&sweep.toy, reporter);
    assert_int_equal(json_array_size(reporter->context->warnings), 3);
    assert_contains(page, "4 runs, <strong>1 failed</strong>, <strong>1 not finished</strong>");
    const char *const badges[] = {"Hidden reliance", "Not audited", "Run failed", "Not finished"};
    for (int i = 0; i < COUNT_OF(badges); i++)
        assert_contains(page, format("%s <small>1/4 seeds", badges[i]));
    assert_contains(page, "[1] 2/4 finished; failed in 1 run: a gradient is not finite");
    assert_int_equal(count_of(page, "no readable log"), 1);
    assert_string_equal(json_text_at(condition_at(page, 0, 0), "seed"), "4");
}

static void a_sweep_with_nothing_says_so(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    for (int runs = 0; runs < 2; runs++) {
        const char *page = page_of(&sweep, ARGUMENTS("file=empty.html"));
        assert_int_equal(count_of(page, "<section") + count_of(page, "href=\"#"), 2 * runs);
        assert_contains(page, runs ? "1 run, <strong>1 not finished" : "0 runs");
        toy_sweep_add(&sweep.toy, NULL, 0, 0)->status = FEINT_RUN_STOPPED;
    }
    assert_int_not_equal(access(scratch_path("empty-curves.svg"), F_OK), 0);
}

static void lambda_is_spoken_of_only_with_a_penalty(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    add_run(&sweep, ARGUMENTS("size=small"), "0", "small", 80, 5);
    add_run(&sweep, ARGUMENTS("size=large"), "0", "large", 90, 9);
    const char *page = page_of(&sweep, NULL);
    assert_contains(section_of(page, "tradeoff"), "accuracy against attention");
    assert_null(strstr(page, "λ"));
    add_run(&sweep, ARGUMENTS("size=hiding"), "1", "large", 90, 1);
    assert_contains(page_of(&sweep, NULL), "of strength λ");
}

static void sentences_are_shaded_without_scripts(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    save_sentences(add_run(&sweep, ARGUMENTS("l=0"), "0", "plain", 90, 1), "he", 3, 1, 0.64);
    save_sentences(add_run(&sweep, ARGUMENTS("l=1"), "1", "plain", 90, 1), "he", 3, 2, 0.04);
    const char *plain = between(page_of(&sweep, NULL), "id=\"plain-samples\"", "id=\"viewer\"");
    assert_int_equal(count_of(plain, "marked\" style=\"--strength:0.8\">he<"), 3);
    assert_int_equal(count_of(plain, "<b>3.0%</b> on marked words"), 3);
}

static void options_choose_the_metrics_and_the_files(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    const feint_named_value scores[] = {
        {"loss", 3}, {"attention-ratio", 1}, {"attention-ratio/max", 2}, {"bleu", 24}, {0}};
    for (int i = 0; i < 2; i++)
        add_run(&sweep, ARGUMENTS(format("l=%d", i)), format("%d", i), "plain", 90, 1)->test =
            scores;
    assert_contains(page_of(&sweep, ARGUMENTS("file=v1.0/page")),
                    "bleu (test) against attention-ratio (log scale)");
    assert_contains(file_text(scratch_path("v1.0/page-tradeoff.svg")), "bleu 24.0");
    assert_contains(page_of(&sweep, ARGUMENTS("accuracy=loss", "attention=attention-ratio/max",
                                              "figures=false", "file=bare.html")),
                    "loss (test) against attention-ratio/max (log scale)");
    assert_int_not_equal(access(scratch_path("bare-tradeoff.svg"), F_OK), 0);

    stage *reporter = open_stage("reporter", "html", ARGUMENTS("accuracy=blue"));
    const feint_reporter *slots = plugin_interface(reporter->plugin, FEINT_REPORTER);
    assert_refused(CALL(reporter, slots->check(reporter->self, ARGUMENTS("l"), ARGUMENTS("bleu"))),
                   "unknown metric 'blue' in accuracy; the pipeline has bleu");
}

static void text_stays_text(void **state)
{
    (void)state;
    const char *const *lines = ARGUMENTS(HOSTILE);
    page_sweep sweep = {0};
    for (int i = 0; i < 2; i++) {
        feint_run *run =
            add_run(&sweep, ARGUMENTS("<img>=" HOSTILE "\xff", format("1<img>=%d" HOSTILE, i)),
                    format("%d", i), "plain", 90, 1);
        sweep.toy.runs[i].test[0].name = HOSTILE;
        run->remarks = run->warnings = lines;
        run->fallback = HOSTILE;
        save_audit(run, "no-evidence", HOSTILE);
        save_sentences(run, HOSTILE, 3, 1, 0.5);
    }
    const char *page = page_of(&sweep, ARGUMENTS("columns=<img>", "accuracy=" HOSTILE));
    assert_int_equal(count_of(page, "<script"), 2);
    assert_int_equal(count_of(page, "</script"), 2);
    const char *const files[] = {page, file_text(scratch_path("report-tradeoff.svg")),
                                 file_text(scratch_path("report-curves.svg"))};
    for (int i = 0; i < COUNT_OF(files); i++) {
        assert_contains(files[i], "&quot;'&gt;&lt;img src=x&gt;&amp;lt;{{script}}");
        assert_int_equal(count_of(files[i], "<img") + count_of(files[i], "<!--"), 0);
        assert_null(strchr(files[i], '\xff'));
    }
    const json_t *sample = json_array_get(json_object_get(condition_at(page, 0, 0), "samples"), 0);
    assert_string_equal(json_text_at(sample, "label"), HOSTILE);
}

static void any_numbers_and_shapes_give_a_sound_page(void **state)
{
    (void)state;
    const double numbers[] = {0, -3, 1e-300, 0.5, 100, 1e308, -1e308, NAN, INFINITY};
    const char *const values[] = {"null",
                                  "7",
                                  "\"x\"",
                                  "[]",
                                  "{\"a\": [1]}",
                                  "[[]]",
                                  "[\"a\", 1]",
                                  "[[1, 0]]",
                                  "[[1e308, 1e308], null]"};
    const char *const keys[] = {"id",    "words",     "marks",      "target",
                                "label", "attention", "explainers", "probability"};
    uint64_t draw = 0;
#define ANY_OF(list) (list)[feint_random_below(1, draw++, COUNT_OF(list))]
    for (int trial = 0; trial < 60; trial++) {
        page_sweep sweep = {0};
        for (int i = 0; i < 4; i++) {
            const char *sample = "\"words\": [\"a\", \"b\"]";
            for (int member = 0; member < 4; member++) {
                const char *key = ANY_OF(keys);
                sample = format("%s, \"%s\": %s", sample, key, ANY_OF(values));
            }
            const double accuracy = ANY_OF(numbers);
            save_in(add_run(&sweep,
                            ARGUMENTS(format("l=%d", i / 2), format("train.seed=%d", i % 2)),
                            format("%d", i / 2), "plain", accuracy, ANY_OF(numbers)),
                    "samples.json", format("{\"format\": 1, \"samples\": [{%s}, 3]}", sample));
        }
        save_sentences(add_run(&sweep, ARGUMENTS("l=2", "train.seed=0"), "0", "other", 90, 1), "he",
                       3, 1, 0.5);
        const char *page = page_of(&sweep, NULL);
        assert_int_equal(json_array_size(json_object_get(condition_at(page, 0, 1), "samples")), 2);
        const char *plots = between(page, "<main>", "<section id=\"runs\">");
        assert_int_equal(
            count_of(plots, "nan") + count_of(plots, "\"inf") + count_of(plots, "Minf"), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_sweep_is_small_and_whole),
        cmocka_unit_test(only_runs_that_differ_in_lambda_are_paired),
        cmocka_unit_test(lambda_may_be_a_swept_key_before_other_axes),
        cmocka_unit_test(a_tiny_share_survives_rounding),
        cmocka_unit_test(the_headline_follows_the_gravest_verdict),
        cmocka_unit_test(troubled_runs_are_shown_as_such),
        cmocka_unit_test(a_sweep_with_nothing_says_so),
        cmocka_unit_test(lambda_is_spoken_of_only_with_a_penalty),
        cmocka_unit_test(sentences_are_shaded_without_scripts),
        cmocka_unit_test(options_choose_the_metrics_and_the_files),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(any_numbers_and_shapes_give_a_sound_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
