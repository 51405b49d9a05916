/* The reporters that give a table, on made-up sweeps. */
#include <feint/random.h>
#include <math.h>
#include <string.h>

#include "support/toy_sweep.h"

static const char *report(toy_sweep *sweep, const char *name, const char *const *options)
{
    return toy_sweep_report(sweep, open_stage("reporter", name, options));
}

static void check_text(const char *got, const char *wanted)
{
    if (strcmp(got, wanted) != 0)
        fail_msg("got:\n%s\ninstead of:\n%s", got, wanted);
}

static void one_run_is_a_list_with_every_part(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    feint_run *run = toy_sweep_add(&sweep, NULL, 99.94, 0.00472);
    run->remarks = ARGUMENTS("The data is generated.");
    run->signatures = (const feint_named_text[]){{"accuracy", "nrefs:1"}, {"chrf", "nc:6"}, {0}};
    check_text(report(&sweep, "text", NULL), "toy: test split\n"
                                             "\n"
                                             "accuracy                 99.9\n"
                                             "attention-ratio        0.0047\n"
                                             "attention-ratio/base      5.0\n"
                                             "\n"
                                             "The data is generated.\n"
                                             "accuracy: nrefs:1\n");
    assert_null(sweep.file);
    assert_contains(report(&sweep, "text", ARGUMENTS("split=dev", "digits=3", "file=a/b.txt")),
                    "dev split\n\naccuracy   100.940\n");
    assert_string_equal(sweep.file, "a/b.txt");
}

static void no_number_but_zero_is_shown_as_zero(void **state)
{
    (void)state;
    const struct {
        double first, second;
        const char *shown;
    } cases[] = {
        {0, 0, "0.0 ± 0.0"},
        {1e-9, 3e-9, "<0.001"},
        {0.004, 0.0054, "0.0047 ± <0.001"},
        {0.2, 0.4, "0.30 ± 0.14"},
        {99.9, 99.96, "99.9 ± 0.04"},
        {-1e-9, -1e-9, ">-0.001 ± 0.0000"},
        {1e30, 1e30, "1.00e+30 ± 0.0"},
        {NAN, INFINITY, "-"},
    };
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        toy_sweep sweep = {0};
        toy_sweep_add(&sweep, ARGUMENTS("train.seed=1"), cases[i].first, 0);
        toy_sweep_add(&sweep, ARGUMENTS("train.seed=2"), cases[i].second, 0);
        assert_contains(report(&sweep, "text", ARGUMENTS("values=accuracy")),
                        format("accuracy   %s\n", cases[i].shown));
    }
}

/* Two kinds of data, two lambdas and two seeds. One cell has a failure, and one a fallback. */
static void add_small_sweep(toy_sweep *sweep)
{
    for (int i = 0; i < 8; i++)
        toy_sweep_add(sweep,
                      ARGUMENTS(format("train.seed=%d", i / 4),
                                i / 2 % 2 ? "data=猫" : "data=gender",
                                format("penalty.lambda=%d", i % 2)),
                      90 + i, i % 2 ? 1e-6 : 40);
    sweep->runs[1].run.status = FEINT_RUN_FAILED;
    sweep->runs[1].run.error = "a gradient is not finite";
    sweep->runs[3].run.fallback = "no epoch qualified";
}

static void only_seeds_are_folded(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    add_small_sweep(&sweep);
    check_text(report(&sweep, "text", NULL),
               "toy: test split, mean ± SD of 2/2 seeds unless noted\n"
               "\n"
               "data    penalty.lambda     accuracy  attention-ratio\n"
               "────────────────────────────────────────────────────────\n"
               "gender  0                92.0 ± 2.8       40.0 ± 0.0\n"
               "        1                95.0           <0.001       [1]\n"
               "猫      0                94.0 ± 2.8       40.0 ± 0.0\n"
               "        1                95.0 ± 2.8     <0.001       [2]\n"
               "\n"
               "[1] 1/2 finished; failed in 1 run: a gradient is not finite\n"
               "[2] the selector fell back in 1 run: no epoch qualified\n");
    assert_contains(report(&sweep, "csv", ARGUMENTS("rows=train.seed", "values=accuracy")),
                    "data,penalty.lambda,train.seed,accuracy,finished,planned,note,remarks\n"
                    "gender,0,0,90,1,1,,\n"
                    "gender,0,1,94,1,1,,\n");
}

static void csv_has_exact_numbers_and_counts(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    add_small_sweep(&sweep);
    sweep.runs[0].run.remarks = sweep.runs[1].run.remarks = ARGUMENTS("a stand-in");
    check_text(report(&sweep, "csv", ARGUMENTS("values=accuracy, attention-ratio")),
               "data,penalty.lambda,accuracy,accuracy sd,attention-ratio,attention-ratio sd,"
               "finished,planned,note,remarks\n"
               "gender,0,92,2.828427125,40,0,2,2,,a stand-in\n"
               "gender,1,95,,1e-06,,1,2,\"1/2 finished; failed in 1 run: a gradient is not "
               "finite\",a stand-in\n"
               "猫,0,94,2.828427125,40,0,2,2,,a stand-in\n"
               "猫,1,95,2.828427125,1e-06,0,2,2,the selector fell back in 1 run: no epoch "
               "qualified,a stand-in\n");
    assert_string_equal(sweep.file, "results.csv");
    const char *wide = report(&sweep, "csv", ARGUMENTS("columns=penalty.lambda", "digits=1"));
    assert_contains(wide, ",penalty.lambda = 1: attention-ratio/base sd,");
    assert_contains(wide, "\n猫,94.0,2.8,40.0,0.0,5.0,0.0,2,2,,95.0,2.8,<0.001,,");
}

static void latex_is_a_booktabs_tabular(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    add_small_sweep(&sweep);
    assert_contains(
        report(&sweep, "latex", ARGUMENTS("columns=data")),
        "\\begin{tabular}{lrrrr}\n"
        "\\toprule\n"
        " & \\multicolumn{2}{c}{gender} & \\multicolumn{2}{c}{猫} \\\\\n"
        "\\cmidrule(lr){2-3}\\cmidrule(lr){4-5}\n"
        "penalty.lambda & accuracy & attention-ratio & accuracy & attention-ratio \\\\\n"
        "\\midrule\n"
        "0 & $92.0 \\pm 2.8$ & $40.0 \\pm 0.0$ & $94.0 \\pm 2.8$ & $40.0 \\pm 0.0$ \\\\\n"
        "1 & $95.0$ & ${<}0.001$\\textsuperscript{(1)} & $95.0 \\pm 2.8$ & "
        "${<}0.001$\\textsuperscript{(2)} \\\\\n"
        "\\bottomrule\n"
        "\\end{tabular}\n");
    assert_contains(sweep.text, "\\textsuperscript{(1)}1/2 finished; failed");
    assert_string_equal(sweep.file, "results.tex");
}

static void missing_figures_are_never_passed_over(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    toy_sweep_add(&sweep, ARGUMENTS("train.seed=1"), 90, NAN);
    toy_sweep_add(&sweep, ARGUMENTS("train.seed=2"), 92, 3);
    toy_sweep_add(&sweep, ARGUMENTS("train.seed=3"), 0, 0)->status = FEINT_RUN_STOPPED;
    const char *text = report(&sweep, "text", NULL);
    assert_contains(text, "2/3 seeds [1]\n\naccuracy               91.0 ± 1.4\n");
    assert_contains(text, "[1] 2/3 finished; attention-ratio has a value in only 1 of 2 runs\n");

    stage *mistaken = open_stage("reporter", "text", ARGUMENTS("values=accuracy/top"));
    toy_sweep_report(&sweep, mistaken);
    assert_contains(json_string_value(json_array_get(mistaken->context->warnings, 0)),
                    "no run has a value called 'accuracy/top'");
}

static void a_sweep_without_results_still_reports(void **state)
{
    (void)state;
    for (const char *const *name = ARGUMENTS("text", "csv", "latex"); *name; name++) {
        toy_sweep sweep = {0};
        assert_true(strlen(report(&sweep, *name, NULL)) > 0);
        toy_sweep_add(&sweep, ARGUMENTS("data=gender"), 0, 0)->status = FEINT_RUN_STOPPED;
        assert_contains(report(&sweep, *name, NULL), "0/1 finished");
        assert_contains(report(&sweep, *name, ARGUMENTS("columns=data")), "0/1 finished");
    }
}

static void the_users_text_stays_text(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    for (const char *const *point = ARGUMENTS("x==cmd()", "x= @a", "x=-1", "x=\\input{a_b}%",
                                              "x=[a,\"b\"]", "x=\033[2J\n\xff\xe2\x80\xae");
         *point; point++)
        toy_sweep_add(&sweep, ARGUMENTS(*point), 1, 1);
    const char *const *options = ARGUMENTS("values=accuracy");
    assert_contains(report(&sweep, "text", options), "\n\uFFFD[2J \uFFFD\uFFFD  ");
    assert_contains(report(&sweep, "csv", options), "\n'=cmd(),1,1,1,,\n' @a,1,1,1,,\n-1,1,");
    assert_contains(sweep.text, "\n\"[a,\"\"b\"\"]\",1,");
    assert_contains(report(&sweep, "latex", options), "\n\\textbackslash{}input\\{a\\_b\\}\\% & ");
    assert_contains(sweep.text, "\n{[}a,");
}

static int64_t widest_line(const char *text)
{
    int64_t widest = 0;
    for (int64_t width = 0; *text; text++) {
        width = *text == '\n' ? 0 : width + ((*text & 0xc0) != 0x80);
        widest = MAX(widest, width);
    }
    return widest;
}

static int64_t occurrences(const char *text, const char *part)
{
    int64_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void a_wide_table_is_rearranged_to_fit(void **state)
{
    (void)state;
    const char *models[] = {"model=embedding-attention", "model=bilstm-attention"};
    const char *conditions[] = {"condition=anonymised", "condition=lambda-0",
                                "condition=lambda-0.1", "condition=lambda-1"};
    const char *data[] = {"data=occupation", "data=gender", "data=sst-wiki"};
    const double masses[] = {0, 90, 2, 0.009};
    toy_sweep sweep = {0};
    for (uint64_t i = 0; i < 120; i++)
        toy_sweep_add(&sweep,
                      ARGUMENTS(data[i / 40], conditions[i / 10 % 4], models[i / 5 % 2],
                                format("train.seed=%d", (int)(i % 5))),
                      100 - 30 * feint_random_uniform(1, i),
                      masses[i / 10 % 4] * feint_random_uniform(2, i));
    const char *whole = report(&sweep, "text", ARGUMENTS("rows=model, condition", "columns=data"));
    assert_in_range(widest_line(whole), 90, 120);
    assert_int_equal(occurrences(whole, "\nbilstm-attention\n  anonymised  "), 1);

    const char *panels =
        report(&sweep, "text", ARGUMENTS("rows=model, condition", "columns=data", "width=80"));
    assert_in_range(widest_line(panels), 60, 80);
    assert_int_equal(occurrences(panels, "\nbilstm-attention\n"), 2);
    assert_int_equal(occurrences(panels, "±"), occurrences(whole, "±"));
}

static feint_status check(const char *const *options, const char *const *axes)
{
    stage *text = open_stage("reporter", "text", options);
    const feint_reporter *slots = plugin_interface(text->plugin, FEINT_REPORTER);
    return CALL(text, slots->check(text->self, axes, ARGUMENTS("accuracy", "f1")));
}

static void unknown_names_are_refused_with_the_known(void **state)
{
    (void)state;
    const char *const *axes = ARGUMENTS("data", "model");
    assert_ok(check(NULL, axes));
    assert_ok(check(ARGUMENTS("rows=model", "columns=data", "values=f1/recall"), axes));
    assert_refused(check(ARGUMENTS("columns=dat"), axes),
                   "unknown axis 'dat' in columns; the pipeline has data, model");
    assert_refused(check(ARGUMENTS("rows=data"), axes + 2), "the pipeline has none");
    assert_refused(check(ARGUMENTS("rows=data", "columns=data"), axes), "named twice");
    assert_refused(check(ARGUMENTS("values=f/recall"), axes),
                   "unknown metric 'f/recall' in values; the pipeline has accuracy, f1");
}

static void verdicts_are_counted_under_the_table(void **state)
{
    (void)state;
    toy_sweep sweep = {0};
    stage *reporter = open_stage("reporter", "text", NULL);
    feint_run *runs[6];
    for (int i = 0; i < 6; i++)
        runs[i] = toy_sweep_add(
            &sweep, ARGUMENTS(i < 3 ? "data=long-name" : "data=b", format("train.seed=%d", i % 3)),
            90, 1);
    assert_null(strstr(toy_sweep_report(&sweep, reporter), "rely"));
    runs[0]->verdict = runs[2]->verdict = "hidden-reliance";
    runs[1]->verdict = runs[4]->verdict = "no-evidence";
    assert_contains(toy_sweep_report(&sweep, reporter),
                    "\n  long-name   hidden-reliance 2/3, no-evidence 1/3\n"
                    "  b           no-evidence 1/3\n");

    scratch_file("cleared/audit.json",
                 "{\"format\": 1, \"verdict\": \"no-evidence\", \"cleared\": true}");
    runs[3]->folder = scratch_path("cleared");
    runs[3]->verdict = "no-evidence";
    runs[5]->verdict = "reliance";
    assert_contains(toy_sweep_report(&sweep, reporter),
                    "  b           no-evidence (cleared) 1/3, no-evidence 1/3, reliance 1/3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_run_is_a_list_with_every_part),
        cmocka_unit_test(no_number_but_zero_is_shown_as_zero),
        cmocka_unit_test(only_seeds_are_folded),
        cmocka_unit_test(csv_has_exact_numbers_and_counts),
        cmocka_unit_test(latex_is_a_booktabs_tabular),
        cmocka_unit_test(missing_figures_are_never_passed_over),
        cmocka_unit_test(a_sweep_without_results_still_reports),
        cmocka_unit_test(the_users_text_stays_text),
        cmocka_unit_test(a_wide_table_is_rearranged_to_fit),
        cmocka_unit_test(verdicts_are_counted_under_the_table),
        cmocka_unit_test(unknown_names_are_refused_with_the_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
