/* The table reporters' test against a baseline, and their training time, on made-up sweeps. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/sweeps.h"
#include "support/toy_sweep.h"

static const char *report(toy_sweep *sweep, const char *name, const char *const *options)
{
    return toy_sweep_report(sweep, open_stage("reporter", name, options));
}

static const char *field_at(const char *line, int place)
{
    for (; place > 0; place--)
        line += strcspn(line, ",") + 1;
    return format("%.*s", (int)strcspn(line, ",\n"), line);
}

/* A field that comes before any with a comma. Rows count from 0. */
static const char *csv_field(const char *csv, int row, const char *name)
{
    int place = 0;
    for (; strcmp(field_at(csv, place), name) != 0; place++)
        if (strcmp(field_at(csv, place), "remarks") == 0)
            fail_msg("no field '%s' in %s", name, csv);
    for (; row >= 0; row--)
        csv += strcspn(csv, "\n") + 1;
    return field_at(csv, place);
}

static double csv_number(const char *csv, int row, const char *name)
{
    const char *field = csv_field(csv, row, name);
    return *field ? strtod(field, NULL) : NAN;
}

static feint_run *add(toy_sweep *to, const char *point, int seed, double accuracy, double attention)
{
    return toy_sweep_add(to,
                         ARGUMENTS(format("condition=%s", point), format("train.seed=%d", seed)),
                         accuracy, attention);
}

static double stored_score(const json_t *condition, size_t value, size_t seed)
{
    const json_t *score = json_array_get(json_array_get(condition, value), seed);
    return json_is_number(score) ? json_number_value(score) : NAN;
}

static void check_stored_table(const json_t *stored)
{
    static const char *const keys[] = {"accuracy", "attention-ratio"};
    toy_sweep sweep = {0};
    size_t place;
    json_t *condition;
    json_array_foreach (member(stored, "scores"), place, condition) {
        const size_t seeds = json_array_size(json_array_get(condition, 0));
        for (size_t i = 0; i < seeds; i++) {
            const size_t seed = (i + place) % seeds; /* pairs go by seed, not by order */
            add(&sweep, format("c%zu", place), (int)seed, stored_score(condition, 0, seed),
                stored_score(condition, 1, seed));
        }
    }
    const char *csv = report(&sweep, "csv", ARGUMENTS("baseline=condition=c0"));
    for (size_t test = 0; test < 4; test++) {
        const int row = 1 + (int)test / 2;
        for (const char *const *name = ARGUMENTS("pairs", "p", "corrected p"); *name; name++) {
            const double wanted = json_number_value(json_array_get(member(stored, *name), test));
            assert_close(csv_number(csv, row, format("%s %s", keys[test % 2], *name)) / wanted, 1,
                         1e-7);
        }
        assert_string_equal(csv_field(csv, row, format("%s mark", keys[test % 2])),
                            json_is_true(json_array_get(member(stored, "marked"), test)) ? "*"
                                                                                         : "");
    }
}

static void tests_agree_with_scipy_and_statsmodels(void **state)
{
    (void)state;
    const json_t *tables =
        member(parse_json(file_text(SOURCE_DIR "/tests/oracle/comparisons.json")), "tables");
    assert_true(json_array_size(tables) > 10);
    for (size_t i = 0; i < json_array_size(tables); i++)
        check_stored_table(json_array_get(tables, i));
}

/* The penalty lowers the attention on either data, and the accuracy on the second. */
static void add_study(toy_sweep *sweep)
{
    static const double noise[] = {0.3, -0.2, 0.1};
    for (int i = 0; i < 12; i++) {
        const int seed = i % 3, lambda = i / 3 % 2, second = i / 6;
        toy_sweep_add(sweep,
                      ARGUMENTS(second ? "data=sst" : "data=gender",
                                format("penalty.lambda=%d", lambda), format("train.seed=%d", seed)),
                      90 - second * (20 + 10 * lambda) + seed + lambda * noise[seed],
                      lambda ? 1e-6 : 40 + seed)
            ->train_seconds = 1800 * (1 + lambda) + 36 * seed;
    }
}

static void every_format_marks_the_same_figures(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    add_study(&sweep);
    const char *const *options = ARGUMENTS("baseline=penalty.lambda = 0.0");
    assert_contains(report(&sweep, "text", options),
                    "data    penalty.lambda      accuracy  attention-ratio\n"
                    "─────────────────────────────────────────────────────\n"
                    "gender  0                91.0 ± 1.0        41.0 ± 1.0\n"
                    "        1                91.1 ± 0.9      <0.001*\n"
                    "sst     0                71.0 ± 1.0        41.0 ± 1.0\n"
                    "        1                61.1 ± 0.9*     <0.001*\n"
                    "\n"
                    "* marks a difference from the baseline (penalty.lambda = 0): p < 0.05 in a "
                    "two-sided paired t-test over seeds, with Holm's correction for 4 tests.\n");
    const char *latex = report(&sweep, "latex", options);
    assert_contains(latex, "$91.1 \\pm 0.9$ & ${<}0.001^{*}$");
    assert_contains(latex, "$61.1 \\pm 0.9^{*}$");
    assert_contains(latex, "Holm's correction for 4 tests");
    const char *page = report(&sweep, "html", options);
    assert_contains(page, "91.1 <small>± 0.9</small>");
    assert_contains(page, "61.1 <small>± 0.9<b title=\"-9.933 from the baseline; corrected p = ");
    assert_contains(page, "correction for 4 tests");
    const char *csv = report(&sweep, "csv", options);
    assert_close(csv_number(csv, 3, "accuracy difference"), -10 + 0.2 / 3, 1e-8);
    assert_string_equal(csv_field(csv, 2, "accuracy pairs"), "");
    assert_contains(csv, "correction for 4 tests");
}

static void a_baseline_may_lie_on_any_axes(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    add_study(&sweep);
    const char *across = report(&sweep, "csv", ARGUMENTS("baseline=gender", "columns=data"));
    assert_close(csv_number(across, 1, "sst: accuracy difference"), -30, 1e-8);
    const char *one_cell = report(&sweep, "csv", ARGUMENTS("baseline=data=gender, 0"));
    assert_close(csv_number(one_cell, 3, "accuracy difference"), -30 + 0.2 / 3, 1e-8);
    assert_contains(one_cell, "(data = gender, penalty.lambda = 0)");
    assert_null(strstr(report(&sweep, "latex", ARGUMENTS("baseline=0", "alpha=1e-6")), "^{*}"));
}

static void time_is_shown_but_not_tested(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    add_study(&sweep);
    const char *text =
        report(&sweep, "text", ARGUMENTS("values=accuracy, train.hours", "baseline=0", "digits=2"));
    assert_contains(text, "0.51 ± 0.01\n");
    assert_contains(text, "1.01 ± 0.01\n");
    assert_contains(text, "correction for 2 tests");
    assert_contains(text, "Training time is one run's");
    sweep.runs[0].run.status = FEINT_RUN_STOPPED;
    const char *csv = report(&sweep, "csv", ARGUMENTS("values=train.seconds, train.minutes"));
    assert_close(csv_number(csv, 0, "train.seconds"), 1854, 1e-9);
    assert_close(csv_number(csv, 0, "train.minutes"), 30.9, 1e-9);
}

static void what_cannot_be_tested_says_why(void **state)
{
    (void)state;
    static const double scores[] = {90.1, 91.3, 97.7};
    toy_sweep sweep = {0};
    for (int seed = 0; seed < 3; seed++) {
        add(&sweep, "base", seed, scores[seed], 0);
        add(&sweep, "same", seed, scores[seed], 0);
        add(&sweep, "shifted", seed, scores[seed] - 30.2, 0);
        add(&sweep, "other-seeds", seed + 2, seed, 0);
        add(&sweep, "failing", seed, 2 * scores[seed], 0)->status =
            seed ? FEINT_RUN_DONE : FEINT_RUN_FAILED;
    }
    const char *csv = report(&sweep, "csv", ARGUMENTS("baseline=base", "values=accuracy"));
    assert_close(csv_number(csv, 1, "accuracy p"), 1, 0);
    assert_string_equal(csv_field(csv, 1, "note"), "");
    assert_string_equal(csv_field(csv, 2, "accuracy p"), "");
    assert_contains(csv, "accuracy differs from the baseline by -30.2 on all 3 seeds");
    assert_string_equal(csv_field(csv, 3, "accuracy p"), "");
    assert_contains(csv, "not tested, with 1 seed in common with the baseline");
    assert_contains(csv, "tested on the 2 seeds in common with the baseline");
    assert_close(csv_number(csv, 4, "accuracy corrected p"), 3 * csv_number(csv, 4, "accuracy p"),
                 1e-9);
    assert_null(strstr(csv, ",*,"));

    toy_sweep single = {0};
    add(&single, "base", 1, 90, 0);
    add(&single, "other", 1, 10, 0);
    assert_contains(report(&single, "text", ARGUMENTS("baseline=base")),
                    "\n\nNo difference from the baseline (condition = base) is tested");
    stage *mistyped = open_stage("reporter", "text", ARGUMENTS("baseline=bass"));
    assert_contains(toy_sweep_report(&single, mistyped),
                    "no run is at the baseline's point 'bass'");
    assert_int_equal(json_array_size(mistyped->context->warnings), 1);
    assert_contains(report(&single, "text", ARGUMENTS("baseline=base, other")), "two points");

    toy_sweep ambiguous = {0};
    toy_sweep_add(&ambiguous, ARGUMENTS("a=0", "b=0"), 1, 1);
    assert_contains(report(&ambiguous, "text", ARGUMENTS("baseline=0")), "may mean a=0 or b=0");
}

static feint_status check(const char *const *options, const char *const *axes)
{
    stage *reporter = open_stage("reporter", "text", options);
    const feint_reporter *slots = plugin_interface(reporter->plugin, FEINT_REPORTER);
    return CALL(reporter, slots->check(reporter->self, axes, ARGUMENTS("accuracy")));
}

static void unfit_options_are_refused_before_training(void **state)
{
    (void)state;
    const char *const *axes = ARGUMENTS("condition", "train.seed");
    assert_ok(check(ARGUMENTS("baseline=condition = a", "values=train.hours", "alpha=0.01"), axes));
    assert_refused(check(ARGUMENTS("baseline=conditio=a"), axes), "unknown axis");
    assert_refused(check(ARGUMENTS("baseline=train.seed=1"), axes), "cannot be one of them");
    assert_refused(check(ARGUMENTS("baseline=a", "rows=train.seed"), axes), "rows or columns");
    assert_refused(check(ARGUMENTS("baseline=a"), ARGUMENTS("train.seed")), "besides the seeds");
    assert_refused(check(ARGUMENTS("alpha=0.1"), axes), "needs a baseline");
}

static void a_real_sweep_gives_its_times_and_pairs(void **state)
{
    (void)state;
    const char *path =
        scratch_file("real.ini", TINY_CLASSIFIER
                     "[sweep]\ntrain.seed = 1..2\npenalty.lambda = 0, 1\n[reporter.csv]\n"
                     "baseline = penalty.lambda=0\nvalues = attention-ratio, train.seconds\n");
    assert_exit(FEINT("run", path, "--out", "real"), 0);
    const char *csv = file_text(scratch_path("real/results.csv"));
    double seconds = 0, difference = 0;
    for (size_t i = 0; i < 4; i++) {
        const json_t *run = sweep_run("real", i);
        seconds += member_number(run, "train.seconds") / 2;
        difference += (i % 2 ? 0.5 : -0.5) * member_number(run, "metrics.test.attention-ratio");
    }
    assert_close((csv_number(csv, 0, "train.seconds") + csv_number(csv, 1, "train.seconds")) /
                     seconds,
                 1, 1e-8);
    assert_close(csv_number(csv, 1, "attention-ratio difference"), difference, 1e-7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tests_agree_with_scipy_and_statsmodels),
        cmocka_unit_test(every_format_marks_the_same_figures),
        cmocka_unit_test(a_baseline_may_lie_on_any_axes),
        cmocka_unit_test(time_is_shown_but_not_tested),
        cmocka_unit_test(what_cannot_be_tested_says_why),
        cmocka_unit_test(unfit_options_are_refused_before_training),
        cmocka_unit_test(a_real_sweep_gives_its_times_and_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
