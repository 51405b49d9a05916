/* `feint explain` against what explanations.py stored: SHAP's exact values, the `lime` package on
 * the same samples, and rollout and attention from `transformers`. */
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "support/sweeps.h"

#define ORACLE SOURCE_DIR "/tests/oracle/"
#define EXPLAIN(name, ...)                                                                         \
    parse_json_lines(                                                                              \
        assert_exit(FEINT("explain", "--model", format(ORACLE "families/%s", name), "--data",      \
                          "texts.csv", "--set", "backend.threads=1", __VA_ARGS__),                 \
                    0)                                                                             \
            .out)

enum { TEXTS = 3 };

static json_t *answers;

static json_t *item(const json_t *object, const char *path, size_t index)
{
    return json_array_get(member(object, path), index);
}

static int write_texts(void **state)
{
    (void)state;
    answers = parse_json(file_text(ORACLE "explanations.json"));
    const char *table = "text\n";
    for (size_t i = 0; i < TEXTS; i++)
        table = format("%s%s\n", table, json_string_value(item(answers, "texts", i)));
    scratch_file("texts.csv", table);
    return 0;
}

/* Numbers, or arrays of one shape that are not empty. */
static void assert_all_close(const json_t *got, const json_t *wanted, double tolerance)
{
    if (json_is_number(wanted)) {
        assert_close(json_number_or_nan(got), json_number_value(wanted), tolerance);
        return;
    }
    assert_true(json_array_size(wanted) > 0);
    assert_int_equal(json_array_size(got), json_array_size(wanted));
    for (size_t i = 0; i < json_array_size(wanted); i++)
        assert_all_close(json_array_get(got, i), json_array_get(wanted, i), tolerance);
}

static void exact_shapley_values_are_those_of_shap(void **state)
{
    (void)state;
    const json_t *lines = EXPLAIN("roberta", "--explainer", "shapley");
    for (size_t i = 0; i < TEXTS; i++) {
        const json_t *line = json_array_get(lines, i);
        assert_all_close(member(line, "explainers.shapley"), item(answers, "shapley", i), 2e-7);
        assert_close(member_number(line, "notes.shapley.standard_error"), 0, 0);
    }
}

/* Over several seeds, the distance to the exact values is what the noted error says. */
static void sampled_shapley_values_are_as_close_as_they_say(void **state)
{
    (void)state;
    enum { SEEDS = 8 };
    const json_t *exact = item(answers, "shapley", 0);
    const size_t words = json_array_size(exact);
    double found = 0, noted = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        const json_t *line =
            json_array_get(EXPLAIN("roberta", "--set", "explainer.shapley.exact_words=1", "--set",
                                   format("explainer.shapley.seed=%d", seed), "--set",
                                   "explainer.shapley.permutations=64"),
                           0);
        double total = 0;
        for (size_t i = 0; i < words; i++) {
            const double error = json_number_or_nan(item(line, "explainers.shapley", i)) -
                                 json_number_value(json_array_get(exact, i));
            total += error;
            found += error * error / (double)words;
        }
        assert_close(total, 0, 1e-6); /* every order shares out the same whole */
        noted += pow(member_number(line, "notes.shapley.standard_error"), 2);
    }
    assert_close(sqrt(found / noted), 1, 0.25);
}

static void lime_agrees_with_its_package(void **state)
{
    (void)state;
    const json_t *lines = EXPLAIN("roberta", "--set", "explainer.lime.samples=200");
    for (size_t i = 0; i < TEXTS; i++) {
        const json_t *line = json_array_get(lines, i);
        assert_all_close(member(line, "explainers.lime"), item(answers, "lime", i), 2e-7);
        assert_all_close(member(line, "notes.lime.r_squared"), item(answers, "r_squared", i), 1e-3);
    }
}

static void rollout_and_every_layers_attention_agree_with_transformers(void **state)
{
    (void)state;
    const char *name;
    json_t *wanted;
    assert_int_equal(json_object_size(member(answers, "layered")), 6);
    json_object_foreach (member(answers, "layered"), name, wanted) {
        const json_t *lines = strstr(name, "answers")
                                  ? EXPLAIN(name, "--explainer", "rollout", "--answers", "yes,no",
                                            "--prompt", format(ORACLE "families/prompt.txt"))
                                  : EXPLAIN(name, "--explainer", "rollout");
        for (size_t i = 0; i < TEXTS; i++) {
            const json_t *line = json_array_get(lines, i), *own = json_array_get(wanted, i);
            assert_all_close(member(line, "explainers.rollout"), member(own, "rollout"), 2e-6);
            assert_all_close(member(line, "attention"), member(own, "attention"), 1e-5);
        }
    }
}

static json_t *predict_he(const char *name)
{
    const char *const *arguments =
        ARGUMENTS("predict", "--model", format(ORACLE "families/%s", name));
    return parse_json(assert_exit(run_program(BUILD_DIR "/feint", arguments, "he\n"), 0).out);
}

static void other_heads_predict_as_they_do_elsewhere(void **state)
{
    (void)state;
    const json_t *labels = json_array_get(EXPLAIN("bert-labels", "--explainer", "attention"), 1),
                 *number = json_array_get(EXPLAIN("bert-number", "--explainer", "attention"), 1);
    assert_string_equal(member_text(labels, "prediction"),
                        member_text(predict_he("bert-labels"), "prediction"));
    assert_close(member_number(labels, "probability"),
                 member_number(labels, format("probabilities.%s", member_text(labels, "target"))),
                 0);
    assert_close(member_number(number, "prediction"),
                 member_number(predict_he("bert-number"), "prediction"), 1e-5);
    assert_null(json_object_get(number, "probability"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_shapley_values_are_those_of_shap),
        cmocka_unit_test(sampled_shapley_values_are_as_close_as_they_say),
        cmocka_unit_test(lime_agrees_with_its_package),
        cmocka_unit_test(rollout_and_every_layers_attention_agree_with_transformers),
        cmocka_unit_test(other_heads_predict_as_they_do_elsewhere),
    };
    return cmocka_run_group_tests(tests, write_texts, NULL);
}
