/* `feint eval` and `feint predict`, on saved runs. */
#include <stdio.h>
#include <unistd.h>

#include "support/sweeps.h"

static const char *trained(const char *name, const char *pipeline_text)
{
    assert_exit(FEINT("run", scratch_file(format("%s.ini", name), pipeline_text), "--out", name),
                0);
    return sweep_file(name, 0, "");
}

static json_t *test_values(ran result)
{
    return member(json_array_get(member(parse_json(assert_exit(result, 0).out), "runs"), 0),
                  "metrics.test");
}

static json_t *predictions(const char *const *arguments, const char *input)
{
    return parse_json_lines(assert_exit(run_program(BUILD_DIR "/feint", arguments, input), 0).out);
}

static double sum_of(const json_t *numbers)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(numbers); i++)
        sum += json_number_value(json_array_get(numbers, i));
    return sum;
}

static void eval_repeats_the_results_and_leaves_them(void **state)
{
    (void)state;
    const char *folder = trained("scored", TINY_CLASSIFIER);
    const char *record = file_text(sweep_file("scored", 0, "run.json"));
    assert_true(json_equal(test_values(FEINT("eval", "scored", "--json")),
                           member(sweep_run("scored", 0), "metrics.test")));
    assert_true(
        member_number(test_values(FEINT("eval", folder, "--metric", "f1", "--json")), "f1") > 0);
    assert_contains(assert_exit(FEINT("eval", folder, "--metric", "loss", "--split", "dev"), 0).out,
                    "loss");
    assert_string_equal(file_text(sweep_file("scored", 0, "run.json")), record);

    assert_contains(assert_exit(FEINT("eval", folder, "--metric", "chrf"), 2).err,
                    "generates text");
    assert_contains(assert_exit(FEINT("eval", folder, "--set", "model.embedding=9"), 2).err,
                    "has the shape");
    assert_contains(assert_exit(FEINT("eval", "."), 2).err, "no run's folder");
}

static void a_run_stands_alone(void **state)
{
    (void)state;
    const char *words = scratch_file("words.txt", "she\nhe\n");
    const char *folder = trained("home", TINY_CLASSIFIER
                                 "[transform.mark-words]\nfile = words.txt\n[transform.remove]\n");
    const json_t *before = member(sweep_run("home", 0), "metrics.test");
    assert_int_equal(rename(folder, scratch_path("elsewhere")), 0);
    assert_int_equal(unlink(words), 0);
    assert_true(json_equal(test_values(FEINT("eval", "elsewhere", "--json")), before));
    const json_t *line =
        json_array_get(predictions(ARGUMENTS("predict", "elsewhere"), "she paints\n"), 0);
    assert_true(json_equal(member(line, "tokens"), parse_json("[\"paints\"]")));
}

static void a_run_can_start_from_another(void **state)
{
    (void)state;
    const char *folder = trained("first", TINY_CLASSIFIER);
    assert_exit(FEINT("run", "first.ini", "--out", "second", "--set",
                      format("model.from=%s", folder), "--set", "train.epochs=0"),
                0);
    assert_true(json_equal(member(sweep_run("second", 0), "metrics"),
                           member(sweep_run("first", 0), "metrics")));
}

static void a_classifier_answers_each_line(void **state)
{
    (void)state;
    trained("classes", TINY_CLASSIFIER);
    const json_t *lines =
        predictions(ARGUMENTS("predict", "classes"), "She studies qwerty\r\n\r\nhe paints");
    assert_int_equal(json_array_size(lines), 3);
    assert_int_equal(json_array_size(member(json_array_get(lines, 0), "attention")), 3);
    assert_close(sum_of(member(json_array_get(lines, 0), "attention")), 1, 1e-5);
    assert_int_equal(json_array_size(member(json_array_get(lines, 1), "tokens")), 0);
    for (size_t i = 0; i < 3; i++) {
        const json_t *line = json_array_get(lines, i);
        assert_true(member_number(member(line, "probabilities"), member_text(line, "prediction")) >=
                    0.5);
    }
}

static void a_generator_answers_with_any_decoder(void **state)
{
    (void)state;
    trained("copies", TINY_GENERATOR "[metric.chrf]\n");
    const char *input = "1 2 3\n\n4 5\n0\n5 5 1 2\n";
    const json_t *greedy = predictions(ARGUMENTS("predict", "copies"), input);
    assert_int_equal(json_array_size(greedy), 5);
    const json_t *first = json_array_get(greedy, 0);
    assert_true(json_equal(member(first, "tokens"),
                           parse_json("[\"<sos>\", \"1\", \"2\", \"3\", \"<eos>\"]")));
    assert_close(sum_of(json_array_get(member(first, "attention"), 0)), 1, 1e-5);

    assert_true(
        json_equal(greedy, predictions(ARGUMENTS("predict", "copies", "--set",
                                                 "decoder.plugin=beam", "--set", "decoder.width=1"),
                                       input)));
    assert_true(json_equal(
        greedy, predictions(ARGUMENTS("predict", "copies", "--set", "decoder.plugin=sample",
                                      "--set", "decoder.temperature=0"),
                            input)));

    /* A sentence's beams do not depend on the sentences beside it. */
    const char *const *beam = ARGUMENTS("predict", "copies", "--set", "decoder.plugin=beam");
    assert_string_equal(
        member_text(json_array_get(predictions(beam, input), 4), "prediction"),
        member_text(json_array_get(predictions(beam, "5 5 1 2\n"), 0), "prediction"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eval_repeats_the_results_and_leaves_them),
        cmocka_unit_test(a_run_stands_alone),
        cmocka_unit_test(a_run_can_start_from_another),
        cmocka_unit_test(a_classifier_answers_each_line),
        cmocka_unit_test(a_generator_answers_with_any_decoder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
