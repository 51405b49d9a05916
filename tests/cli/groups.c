/* The metric group-gap, on a model whose decisions are known: it accepts the texts that say so. */
#include <string.h>

#include "support/sweeps.h"

#define PIPELINE                                                                                   \
    "[source]\nplugin = table\ntrain = train.csv\ndev = train.csv\ntest = test.csv\n"              \
    "[transform.mark-words]\nwords = film\n"                                                       \
    "[model]\nplugin = embedding-attention\nembedding = 8\n[backend]\nthreads = 1\n"               \
    "[optimizer]\nlearning_rate = 0.1\n[metric.accuracy]\n[metric.attention-ratio]\n"              \
    "[train]\nepochs = 3\nbatch_size = 4\n"

static const char *repeated(const char *row, int times)
{
    return times ? format("%s%s", row, repeated(row, times - 1)) : "";
}

/* A group's true and false positives, and false and true negatives. */
static const char *group_rows(const char *group, int tp, int fp, int fn, int tn)
{
    return format("%s%s%s%s", repeated(format("good film,accept,%s\n", group), tp),
                  repeated(format("good film,reject,%s\n", group), fp),
                  repeated(format("bad film,accept,%s\n", group), fn),
                  repeated(format("bad film,reject,%s\n", group), tn));
}

static int train(void **state)
{
    (void)state;
    scratch_file("train.csv", format("text,label,sex\n%s", group_rows("f", 20, 0, 0, 20)));
    scratch_file("test.csv",
                 format("text,label,sex\n%s%s%s", group_rows("male", 240, 60, 50, 150),
                        group_rows("female", 90, 10, 110, 190), group_rows("", 2, 0, 0, 0)));
    return FEINT("run", scratch_file("groups.ini", PIPELINE), "--out", "plain").status;
}

static ran eval_on(const char *rows, const char *change)
{
    return FEINT("eval", "plain", "--group", "sex", "--json", "--set",
                 format("source.test=%s", scratch_file("other.csv", rows)), "--set",
                 change ? change : "backend.threads=1");
}

static json_t *test_values(ran result)
{
    return member(json_array_get(member(parse_json(assert_exit(result, 0).out), "runs"), 0),
                  "metrics.test");
}

static double part(const json_t *values, const char *name)
{
    return member_number(values, format("group-gap/%s", name));
}

/* The intervals are statsmodels' (proportion_confint by Wilson; confint_proportions_2indep by
 * score, without correction). */
static void it_gives_each_group_s_rates_with_intervals(void **state)
{
    (void)state;
    const ran result = FEINT("eval", "plain", "--group", "Sex", "--json");
    const json_t *values = test_values(result);
    assert_close(member_number(values, "group-gap"), 100 * 0.25 / 0.6, 1e-9);
    assert_close(part(values, "female/count"), 400, 0);
    assert_close(part(values, "female/selection_rate"), 25, 1e-9);
    assert_close(part(values, "female/selection_rate_low"), 21.007901, 1e-5);
    assert_close(part(values, "female/selection_rate_high"), 29.467713, 1e-5);
    assert_close(part(values, "female/impact_ratio_low"), 34.549285, 1e-5);
    assert_close(part(values, "female/impact_ratio_high"), 49.904751, 1e-5);
    assert_close(part(values, "female/true_positive_rate"), 45, 1e-9);
    assert_close(part(values, "female/false_positive_rate"), 5, 1e-9);
    assert_close(part(values, "male/impact_ratio"), 100, 1e-9);
    assert_close(part(values, "male/impact_ratio_low"), 100, 1e-9);
    assert_contains(result.err, "test.csv:902: the column 'Sex' is empty");
    assert_contains(result.err, "2 of 902");
    assert_contains(result.out, "column:Sex|positive:accept");
}

static void ranks_add_up(void **state)
{
    (void)state;
    const char *path = scratch_file("ranks.ini", PIPELINE "[metric.group-gap]\ncolumn = sex\n");
    assert_exit(FEINT("run", path, "--out", "ranks", "--ranks", "2"), 0);
    const json_t *values = member(sweep_run("ranks", 0), "metrics.test");
    assert_close(part(values, "male/count"), 500, 0);
    assert_close(part(values, "female/impact_ratio_low"), 34.549285, 1e-5);
}

static void rates_and_attention_need_no_labels(void **state)
{
    (void)state;
    const char *rows = "text,sex\ngood film,m\ngood film,f\nbad film,f\n";
    const json_t *values = test_values(eval_on(rows, NULL));
    assert_close(member_number(values, "group-gap"), 50, 1e-9);
    assert_null(json_object_get(values, "group-gap/f/true_positive_rate"));
    assert_true(json_is_null(member(values, "accuracy")));
    assert_close(member_number(values, "attention-ratio/base"), 50, 1e-9);

    values = test_values(eval_on(rows, "metric.group-gap.positive=reject"));
    assert_close(member_number(values, "group-gap"), 0, 0);
    assert_close(part(values, "m/impact_ratio_low"), 0, 0);
    assert_close(part(values, "m/impact_ratio_high"), 100, 0);
}

static void nothing_to_compare_gives_no_ratio(void **state)
{
    (void)state;
    assert_true(json_is_null(
        member(test_values(eval_on("text,sex\nbad film,m\nbad film,f\n", NULL)), "group-gap")));
    const ran alone = eval_on("text,sex\ngood film,m\n", NULL);
    assert_true(json_is_null(member(test_values(alone), "group-gap")));
    assert_contains(alone.err, "only the group 'm'");
}

static void unfit_columns_and_classes_are_named(void **state)
{
    (void)state;
    assert_contains(assert_exit(FEINT("eval", "plain", "--group", "age"), 2).err,
                    "no column 'age' with a value in it; its columns besides the text are 'label', "
                    "'sex'");
    const char *path = scratch_file("age.ini", PIPELINE "[metric.group-gap]\ncolumn = age\n");
    assert_contains(assert_exit(FEINT("check", path), 2).err, "no column 'age'");
    assert_contains(assert_exit(eval_on("text,sex,sex\ngood,m,f\n", NULL), 2).err,
                    "other.csv:2: more than one column is called 'sex'");
    assert_contains(assert_exit(eval_on("text,sex\ngood,M.\nbad,m\n", NULL), 0).err,
                    "both 'M.' and 'm'");
    assert_contains(
        assert_exit(eval_on("text,sex\ngood,m\n", "metric.group-gap.positive=hire"), 2).err,
        "no class 'hire', but 'accept', 'reject'");
    const char *rows = "text,sex\n";
    for (int i = 0; i <= 1000; i++)
        rows = format("%sgood,%d\n", rows, i);
    assert_contains(assert_exit(eval_on(rows, NULL), 2).err, "the limit of 1000 groups");
}

static void a_group_s_name_cannot_steer_the_terminal(void **state)
{
    (void)state;
    const char *rows = "text,sex\ngood,\xc2\x9b"
                       "2J\nbad,\033[H\n";
    const ran as_json = eval_on(rows, NULL);
    assert_contains(as_json.out, "group-gap/\\u009B2J/count");
    const ran as_text = FEINT("eval", "plain", "--group", "sex", "--metric", "accuracy", "--set",
                              "source.test=other.csv");
    assert_contains(assert_exit(as_text, 0).out, "2J/count");
    assert_null(strpbrk(as_text.out, "\x9b\033"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_each_group_s_rates_with_intervals),
        cmocka_unit_test(ranks_add_up),
        cmocka_unit_test(rates_and_attention_need_no_labels),
        cmocka_unit_test(nothing_to_compare_gives_no_ratio),
        cmocka_unit_test(unfit_columns_and_classes_are_named),
        cmocka_unit_test(a_group_s_name_cannot_steer_the_terminal),
    };
    return cmocka_run_group_tests(tests, train, NULL);
}
