/* `feint explain`, and --epoch, on tiny runs. */
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "support/sweeps.h"

#define EXPLAIN(...) parse_json_lines(assert_exit(FEINT("explain", __VA_ARGS__), 0).out)
#define REFUSAL(...) assert_exit(FEINT(__VA_ARGS__), 2).err

static int train(void **state)
{
    (void)state;
    assert_exit(FEINT("run", scratch_file("c.ini", TINY_CLASSIFIER "keep = all\n"), "--out", "c"),
                0);
    assert_exit(FEINT("run", scratch_file("g.ini", TINY_GENERATOR), "--out", "g"), 0);
    scratch_file("two.csv", "text\nshe trained in genetics\nhe has led a studio\n");
    return 0;
}

static double sum_of(const json_t *numbers)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(numbers); i++)
        sum += json_number_or_nan(json_array_get(numbers, i));
    return sum;
}

static void the_lines_give_the_runs_own_figures(void **state)
{
    (void)state;
    const json_t *lines = EXPLAIN("c"), *line;
    double right = 0, marked = 0;
    size_t i;
    assert_int_equal(json_array_size(lines), 50);
    json_array_foreach (lines, i, line) {
        const json_t *weights = json_array_get(json_array_get(member(line, "attention"), 0), 0);
        assert_int_equal(member_number(line, "index"), i);
        assert_int_equal(json_array_size(member(line, "explainers.leave-one-out")),
                         json_array_size(member(line, "words")));
        assert_close(sum_of(weights), 1, 1e-5);
        right += json_is_true(member(line, "correct"));
        for (size_t k = 0; k < json_array_size(weights); k++)
            marked += json_number_or_nan(json_array_get(member(line, "marks"), k)) *
                      json_number_or_nan(json_array_get(weights, k));
    }
    assert_close(2 * right, member_number(sweep_run("c", 0), "metrics.test.accuracy"), 1e-9);
    assert_close(2 * marked, member_number(sweep_run("c", 0), "metrics.test.attention-ratio"),
                 1e-3);
    assert_int_equal(json_array_size(EXPLAIN("c", "--split", "train")), 120);
}

static void a_generator_is_explained_for_each_word_of_its_reference(void **state)
{
    (void)state;
    const json_t *lines = EXPLAIN("g", "--explainer", "shapley", "--explainer", "attention"), *line;
    size_t i;
    assert_int_equal(json_array_size(lines), 12);
    json_array_foreach (lines, i, line) {
        const json_t *words = member(line, "words"), *decisions = member(line, "decisions");
        assert_int_equal(json_array_size(decisions), json_array_size(words) + 1);
        for (size_t k = 0; k < json_array_size(words); k++) { /* the task is to copy */
            const json_t *each = json_array_get(decisions, k);
            assert_true(json_equal(member(each, "word"), json_array_get(words, k)));
            assert_int_equal(json_integer_value(json_array_get(member(each, "marks"), k)), 1);
            assert_int_equal(json_array_size(member(each, "explainers.shapley")),
                             json_array_size(words));
            assert_true(
                json_equal(member(each, "explainers.attention"),
                           json_array_get(json_array_get(member(each, "attention"), 0), 0)));
        }
    }
    assert_contains(REFUSAL("explain", "g", "--data", "two.csv"), "words of a reference");
}

static void draws_depend_on_the_seed_and_the_text_alone(void **state)
{
    (void)state;
    scratch_file("one.csv", "text\nhe has led a studio\n");
    for (const char *const *name = ARGUMENTS("lime", "shapley"); *name; name++) {
        const char *path = format("explainers.%s", *name),
                   *sampled =
                       format("explainer.%s.%s=2", *name, **name == 'l' ? "ridge" : "exact_words"),
                   *seed = format("explainer.%s.seed=2", *name);
        const json_t *
            among =
               member(json_array_get(EXPLAIN("c", "--data", "two.csv", "--set", sampled), 1), path),
           *alone =
               member(json_array_get(EXPLAIN("c", "--data", "one.csv", "--set", sampled), 0), path),
           *other =
               member(json_array_get(
                          EXPLAIN("c", "--data", "one.csv", "--set", sampled, "--set", seed), 0),
                      path);
        double same_seed = 0, other_seed = 0;
        for (size_t i = 0; i < 5; i++) {
            const double score = json_number_or_nan(json_array_get(alone, i));
            same_seed += fabs(score - json_number_or_nan(json_array_get(among, i)));
            other_seed += fabs(score - json_number_or_nan(json_array_get(other, i)));
        }
        assert_true(same_seed < 1e-6 && other_seed > 1e-4);
    }
}

static void a_text_that_is_too_long_keeps_its_line(void **state)
{
    (void)state;
    const char *text = "she";
    for (int i = 0; i < 512; i++)
        text = format("%s so", text);
    scratch_file("long.csv", format("text\nhe paints\n%s\n%s\n", text, text + 4));
    const ran result = assert_exit(FEINT("explain", "c", "--data", "long.csv"), 0);
    const json_t *lines = parse_json_lines(result.out), *skipped = json_array_get(lines, 1);
    assert_contains(result.err, "1 of 3 examples");
    assert_contains(member_text(skipped, "skipped"), "513 words");
    assert_non_null(member_text(skipped, "prediction"));
    assert_null(json_object_get(skipped, "explainers"));
    assert_int_equal(json_array_size(member(json_array_get(lines, 2), "explainers.leave-one-out")),
                     512);
}

static void what_would_have_no_effect_is_refused(void **state)
{
    (void)state;
    assert_contains(REFUSAL("explain", "c", "--set", "audit.seed=2"), "no effect");
    assert_contains(REFUSAL("explain", "c", "--set", "train.seed=2"), "no effect");
    assert_contains(
        REFUSAL("explain", "c", "--explainer", "shapley", "--set", "explainer.lime.seed=2"),
        "leaves that explainer out");
    assert_contains(
        REFUSAL("explain", "c", "--explainer", "lime", "--set", "explainer.lime.enabled=false"),
        "no effect");
    assert_contains(REFUSAL("explain", "c", "--data", "two.csv", "--split", "dev"), "--split");
    assert_contains(REFUSAL("explain", "c", "--split", "dev", "--split", "test"), "more than once");
    assert_contains(REFUSAL("explain", "c", "--encoding", "latin1"), "--data");
    assert_contains(REFUSAL("explain", "c", "--max-calls", "3"), "does not go with this model");
    assert_contains(REFUSAL("explain", "c", "--explainer", "rollout"),
                    "no layers of self-attention");
    assert_contains(REFUSAL("explain", "--", "true"), "--data");
    assert_contains(REFUSAL("explain", "--data", "two.csv", "--epoch", "1", "--", "true"),
                    "needs a run");
}

static void an_audit_leaves_the_costly_explainers_until_it_is_asked(void **state)
{
    (void)state;
    const char *usual =
        assert_exit(FEINT("audit", "c", "--json", "--set", "audit.explained=2"), 0).out;
    assert_contains(usual, "\"leave-one-out\"");
    assert_true(!strstr(usual, "shapley") && !strstr(usual, "\"lime\"") &&
                !strstr(usual, "rollout"));
    assert_contains(assert_exit(FEINT("audit", "c", "--json", "--set", "audit.explained=2", "--set",
                                      "explainer.shapley.permutations=2"),
                                0)
                        .out,
                    "standard_error");
}

static void a_page_holds_texts_as_data_and_has_a_limit(void **state)
{
    (void)state;
    scratch_file("raw.jsonl", "{\"id\": \"</script><!--<b>\", \"text\": \"she paints\"}\n");
    assert_string_equal(
        assert_exit(FEINT("explain", "c", "--data", "raw.jsonl", "--out", "p.html"), 0).out, "");
    const char *page = file_text(scratch_path("p.html"));
    assert_contains(page, "\\u003c/script>\\u003c!--\\u003cb>");
    assert_contains(page, "\"words\":[\"she\",\"paints\"]");

    assert_contains(REFUSAL("explain", "c", "--set", "source.test_size=1001", "--out", "p.html"),
                    "at most 1000");
    assert_exit(FEINT("explain", "c", "--explainer", "rollout", "--out", "p.html"), 2);
    assert_string_equal(file_text(scratch_path("p.html")), page);
    assert_contains(REFUSAL("explain", "c", "--data", "two.csv", "--out", "two.csv"),
                    "replace the data");
    assert_contains(REFUSAL("explain", "c", "--out", "c"), "the page's file");
}

static void a_kept_epoch_gives_what_training_logged(void **state)
{
    (void)state;
    const json_t *log = parse_json_lines(file_text(sweep_file("c", 0, "log.jsonl")));
    double probabilities[3];
    for (size_t i = 0; i < 3; i++) {
        const char *epoch = format("%zu", i + 1);
        const ran result =
            assert_exit(FEINT("eval", "c", "--split", "dev", "--epoch", epoch, "--json"), 0);
        const json_t *run = json_array_get(member(parse_json(result.out), "runs"), 0);
        assert_int_equal(member_number(run, "epoch"), i + 1);
        assert_close(member_number(run, "metrics.dev.attention-ratio"),
                     member_number(json_array_get(log, i), "dev.attention-ratio"), 1e-9);
        probabilities[i] = member_number(
            json_array_get(EXPLAIN("c", "--data", "two.csv", "--epoch", epoch), 0), "probability");
    }
    assert_true(fabs(probabilities[0] - probabilities[1]) > 0 &&
                fabs(probabilities[1] - probabilities[2]) > 0);
    assert_contains(REFUSAL("eval", "c", "--epoch", "4"), "it has kept 1 to 3");

    const int selected = (int)member_number(sweep_run("g", 0), "selected_epoch");
    assert_exit(FEINT("explain", "g", "--epoch", format("%d", selected)), 0);
    assert_contains(REFUSAL("explain", "g", "--epoch", format("%d", selected % 3 + 1)),
                    format("it has kept %d.", selected));
}

static void changed_weights_are_refused(void **state)
{
    (void)state;
    const int other = (int)member_number(sweep_run("c", 0), "selected_epoch") % 3 + 1;
    const char *weights = sweep_file("c", 0, "model.safetensors"),
               *kept = sweep_file("c", 0, format("epoch-%d.safetensors", other));
    assert_ok(copy_file(kept, scratch_path("spare")));
    assert_ok(copy_file(weights, kept));
    assert_contains(REFUSAL("explain", "c", "--epoch", format("%d", other)), "lacks the hash");
    assert_ok(copy_file(scratch_path("spare"), weights));
    assert_contains(REFUSAL("explain", "c"), "lacks the hash");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lines_give_the_runs_own_figures),
        cmocka_unit_test(a_generator_is_explained_for_each_word_of_its_reference),
        cmocka_unit_test(draws_depend_on_the_seed_and_the_text_alone),
        cmocka_unit_test(a_text_that_is_too_long_keeps_its_line),
        cmocka_unit_test(what_would_have_no_effect_is_refused),
        cmocka_unit_test(an_audit_leaves_the_costly_explainers_until_it_is_asked),
        cmocka_unit_test(a_page_holds_texts_as_data_and_has_a_limit),
        cmocka_unit_test(a_kept_epoch_gives_what_training_logged),
        cmocka_unit_test(changed_weights_are_refused), /* last, since it spoils the run */
    };
    return cmocka_run_group_tests(tests, train, NULL);
}
