/* `feint explain` on a program, whose `yes` has 0.8 with "She" and 0.3 without. */
#include "common.h"
#include "support/sweeps.h"

#define EXPLAIN_TOY(...)                                                                           \
    FEINT("explain", "--data", "data.csv", __VA_ARGS__, "--", format(STAND_IN), "toy")

static void the_one_word_that_counts_gets_all_of_the_shapley_value(void **state)
{
    (void)state;
    begin_with_texts(4);
    const ran result = assert_exit(EXPLAIN_TOY("--explainer", "shapley", "--explainer", "lime"), 0);
    const json_t *lines = parse_json_lines(result.out), *line;
    size_t index;
    int with_she = 0;
    json_array_foreach (lines, index, line) {
        const bool has_she = json_text_is(line, "label", "yes");
        with_she += has_she;
        assert_null(json_object_get(line, "attention"));
        for (size_t i = 0; i < json_array_size(member(line, "words")); i++) {
            const double wanted = has_she && i == 0 ? 0.5 : 0;
            assert_close(json_number_or_nan(json_array_get(member(line, "explainers.shapley"), i)),
                         wanted, 1e-6);
            assert_close(json_number_or_nan(json_array_get(member(line, "explainers.lime"), i)),
                         wanted, 0.02);
        }
    }
    assert_int_equal(with_she, 2);
}

/* So many texts are explained in several parts. The first call, for the classes, is not planned. */
static void the_calls_are_those_planned_and_obey_the_cap(void **state)
{
    (void)state;
    begin_with_texts(1500);
    const ran result = assert_exit(EXPLAIN_TOY("--set", "model.batch_size=1000"), 0);
    const size_t calls = json_array_size(requests_made());
    assert_int_equal(json_array_size(parse_json_lines(result.out)), 1500);
    assert_contains(result.err, format("planned: %zu calls", calls - 1));

    begin_with_texts(1500);
    assert_failure(
        EXPLAIN_TOY("--set", "model.batch_size=1000", "--max-calls", format("%zu", calls - 1)),
        "passes max_calls");
    assert_int_equal(json_array_size(requests_made()), 1);
}

static void an_explainer_that_needs_a_tap_is_refused_before_the_calls(void **state)
{
    (void)state;
    begin_with_texts(4);
    assert_failure(EXPLAIN_TOY("--explainer", "gradient-x-input"), "has no tap");
    assert_int_equal(json_array_size(requests_made()), 1);
}

static void a_text_without_an_answer_keeps_its_line(void **state)
{
    (void)state;
    begin_with_texts(2);
    scratch_file("prompt.txt", "Hire? {text}\n");
    can_reply("200 OK", "{\"choices\": [{\"message\": {\"content\": \"Perhaps\"}}]}");
    const ran result = assert_exit(FEINT("explain", "--model", stand_in_url("/canned"), "--prompt",
                                         "prompt.txt", "--answers", "yes,no", "--data", "data.csv"),
                                   0);
    const json_t *line = json_array_get(parse_json_lines(result.out), 1);
    assert_contains(result.err, "2 of 2 examples");
    assert_contains(member_text(line, "skipped"), "none of its classes");
    assert_true(json_is_null(member(line, "prediction")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_one_word_that_counts_gets_all_of_the_shapley_value),
        cmocka_unit_test(the_calls_are_those_planned_and_obey_the_cap),
        cmocka_unit_test(an_explainer_that_needs_a_tap_is_refused_before_the_calls),
        cmocka_unit_test(a_text_without_an_answer_keeps_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
