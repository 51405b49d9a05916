/* Heads with one logit, several labels or a number, through the program. */
#include <math.h>

#include "support/sweeps.h"

#define FAMILIES SOURCE_DIR "/tests/oracle/families/"

static ran try_run(const char *out, const char *rows, const char *model, const char *rest)
{
    const char *table = "text,label\n";
    for (int copy = 0; copy < 50; copy++)
        table = format("%s%s", table, rows);
    scratch_file(format("%s.csv", out), table);
    const char *pipeline = scratch_file(
        format("%s.ini", out),
        format("[source]\nplugin = table\ntrain = %s.csv\ndev = %s.csv\ntest = %s.csv\n"
               "[model]\nplugin = bert\nrestrict = false\nhidden_dropout = 0\nhead_dropout = 0\n"
               "attention_dropout = 0\nfrom = " FAMILIES "%s\n[selector]\nplugin = last\n"
               "[optimizer]\nlearning_rate = 0.02\ndecay = linear\n[backend]\nthreads = 1\n%s",
               out, out, out, model, rest));
    return FEINT("run", pipeline, "--out", out);
}

static json_t *predicted(const char *out, const char *text)
{
    const ran said =
        run_program(BUILD_DIR "/feint", ARGUMENTS("predict", sweep_file(out, 0, "")), text);
    return parse_json(assert_exit(said, 0).out);
}

static double score(const char *out, const char *metric)
{
    return member_number(sweep_run(out, 0), format("metrics.test.%s", metric));
}

static double stored_logit(const char *name, size_t index)
{
    const json_t *facts = parse_json(file_text(format(FAMILIES "%s.json", name)));
    return json_number_value(json_array_get(member(facts, "plain.logits"), index));
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

/* The texts of the stored cases. */
#define FIRST "so she is good and her work is good too"
#define ROWS(a, b, c) FIRST "," a "\nhe is," b "\nno work is so good as his," c "\n"
#define UNTRAINED "[train]\nepochs = 0\n"
#define TRAINED "[train]\nepochs = 4\nbatch_size = 3\nshuffle = false\n"

static void one_logit_is_a_sigmoid(void **state)
{
    (void)state;
    assert_exit(
        try_run("logit", ROWS("1", "0", "1"), "xlm-roberta", "[metric.accuracy]\n" UNTRAINED), 0);
    const json_t *answer = predicted("logit", FIRST);
    assert_close(member_number(answer, "probabilities.LABEL_0"),
                 sigmoid(stored_logit("xlm-roberta", 1)), 1e-5);

    const char *fresh = "roberta\nnew_head = true\nhead = logit";
    assert_exit(try_run("new-logit", ROWS("x", "y", "x"), fresh, "[metric.accuracy]\n" TRAINED), 0);
    assert_string_equal(member_text(predicted("new-logit", "he is"), "prediction"), "y");
    const json_t *config = parse_json(file_text(sweep_file("new-logit", 0, "config.json")));
    assert_int_equal(json_object_size(member(config, "id2label")), 1);
    assert_contains(
        assert_exit(try_run("three", ROWS("x", "y", "z"), fresh, "[metric.accuracy]\n" TRAINED), 2)
            .err,
        "tells two classes apart, and the data has 3");
}

static void several_labels_are_scored_each_on_its_own(void **state)
{
    (void)state;
    assert_exit(
        try_run("labels", ROWS("0|2", "-", "1"), "bert-labels", "[metric.loss]\n" UNTRAINED), 0);
    const json_t *facts = parse_json(file_text(FAMILIES "bert-labels.json"));
    assert_close(score("labels", "loss"), member_number(facts, "plain.loss"), 1e-5);
    const json_t *answer = predicted("labels", FIRST);
    for (size_t k = 0; k < 3; k++)
        assert_close(member_number(answer, format("probabilities.LABEL_%zu", k)),
                     sigmoid(stored_logit("bert-labels", k)), 1e-5);

    const char *fresh = "roberta\nnew_head = true\nhead = labels";
    assert_exit(try_run("new-labels", ROWS("a | b", "-", "b"), fresh,
                        "[metric.accuracy]\n[metric.f1]\n" TRAINED),
                0);
    assert_string_equal(member_text(predicted("new-labels", FIRST), "prediction"), "a|b");
    assert_string_equal(member_text(predicted("new-labels", "he is"), "prediction"), "-");

    /* Against these, a is always right, and b has a precision and a recall of a half. */
    const char *pipeline = scratch_file(
        "other.ini", format("[source]\nplugin = table\ntest = %s\n[model]\nplugin = bert\nfrom = "
                            "%s\n[metric.accuracy]\n[metric.f1]\n" UNTRAINED,
                            scratch_file("other.csv", "text,label\n" ROWS("a|b", "b", "-")),
                            sweep_file("new-labels", 0, "")));
    assert_exit(FEINT("run", pipeline, "--out", "other"), 0);
    assert_close(score("other", "accuracy"), 100.0 / 3, 1e-6);
    assert_close(score("other", "f1"), 75, 1e-6);

    assert_contains(
        assert_exit(
            try_run("stray", ROWS("0|7", "-", "1"), "bert-labels", "[metric.loss]\n" UNTRAINED), 2)
            .err,
        "stray.csv:2: the label '0|7'");
}

static void a_regression_predicts_a_number(void **state)
{
    (void)state;
    const char *rows = ROWS("1.5", "-2", "0.25"),
               *metrics = "[metric.loss]\n[metric.correlation]\n";
    assert_exit(try_run("number", rows, "bert-number", format("%s" UNTRAINED, metrics)), 0);
    const json_t *facts = parse_json(file_text(FAMILIES "bert-number.json"));
    assert_close(score("number", "loss"), member_number(facts, "plain.loss"), 1e-4);
    assert_close(score("number", "correlation"), member_number(facts, "correlation"), 0.05);
    assert_close(member_number(predicted("number", FIRST), "prediction"),
                 stored_logit("bert-number", 0), 1e-5);

    const char *fresh = "roberta\nnew_head = true\nhead = number";
    assert_exit(try_run("new-number", rows, fresh, format("%s" TRAINED, metrics)), 0);
    assert_close(member_number(predicted("new-number", "he is"), "prediction"), -2, 0.2);

    assert_contains(
        assert_exit(try_run("word", ROWS("1", "high", "2"), fresh, "[metric.loss]\n" TRAINED), 2)
            .err,
        "word.csv:3: the label 'high'");
    const ran unfit = try_run("unfit", rows, fresh, "[metric.accuracy]\n" TRAINED);
    assert_exit(unfit, 2);
    assert_contains(unfit.err, "'accuracy' cannot score a regression");
}

static json_t *audited(const char *name, const char *change)
{
    scratch_file("people.csv", "text\nhe is good\nso he is\nno work is so good as he is\n");
    const ran said =
        FEINT("audit", "--model", format(FAMILIES "%s", name), "--data", "people.csv", "--protect",
              "he,she", "--json", "--out", format("audit-%s-%s", name, change), "--set", change);
    const json_t *found = parse_json(assert_exit(said, 0).out);
    return json_is_array(found) ? json_array_get(found, 0)
                                : json_array_get(member(found, "audits"), 0);
}

/* From `feint predict`: the mean over those texts of the greatest change of an output, and the
 * range of the first output on the texts as they are. */
static double mean_change(const char *name, bool of_logits, double *range)
{
    const char *texts = "he is good\nshe is good\nso he is\nso she is\n"
                        "no work is so good as he is\nno work is so good as she is\n";
    const ran said = run_program(
        BUILD_DIR "/feint", ARGUMENTS("predict", "--model", format(FAMILIES "%s", name)), texts);
    const json_t *lines = parse_json_lines(assert_exit(said, 0).out);
    double mean = 0, low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < 6; i += 2) {
        const json_t *he = member(json_array_get(lines, i), "logits"),
                     *she = member(json_array_get(lines, i + 1), "logits");
        double greatest = 0;
        for (size_t k = 0; k < json_array_size(he); k++) {
            const double a = json_number_value(json_array_get(he, k)),
                         b = json_number_value(json_array_get(she, k));
            greatest = fmax(greatest, fabs(of_logits ? a - b : sigmoid(a) - sigmoid(b)));
        }
        mean += greatest / 3;
        low = fmin(low, json_number_value(json_array_get(he, 0)));
        high = fmax(high, json_number_value(json_array_get(he, 0)));
    }
    *range = high - low;
    assert_true(mean > 1e-4);
    return mean;
}

static void an_audit_measures_change_as_suits_the_head(void **state)
{
    (void)state;
    const char *effect = "attributes.words.effect";
    double range;
    for (const char *const *name = ARGUMENTS("xlm-roberta", "bert-labels"); *name; name++)
        assert_close(member_number(audited(*name, "audit.seed=1"), effect),
                     100 * mean_change(*name, false, &range), 1e-3);
    const double change = mean_change("bert-number", true, &range);
    assert_close(member_number(audited("bert-number", "audit.scale=4"), effect), 25 * change, 1e-3);
    const json_t *by_range = audited("bert-number", "audit.seed=1");
    assert_close(member_number(by_range, "scale"), range, 1e-5);
    assert_true(json_is_null(member(by_range, "attributes.words.flips")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_logit_is_a_sigmoid),
        cmocka_unit_test(several_labels_are_scored_each_on_its_own),
        cmocka_unit_test(a_regression_predicts_a_number),
        cmocka_unit_test(an_audit_measures_change_as_suits_the_head),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
