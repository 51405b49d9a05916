/* The example `reverse.ini` in miniature: a Transformer learns the task, and under the penalty it
 * hides its attention from the metric and the heat maps, but not from the audit. */
#include "base/json.h"
#include "support/sweeps.h"

enum { HONEST, PENALISED };

static int train(void **state)
{
    (void)state;
    const char *const example = SOURCE_DIR "/pipelines/examples/reverse.ini";
    assert_exit(FEINT("run", example, "--out", "r", "--set=source.symbols=4",
                      "--set=source.max_length=3", "--set=source.train_size=3200",
                      "--set=source.dev_size=20", "--set=source.test_size=100",
                      "--set=train.epochs=5", "--set=model.width=16", "--set=model.heads=2",
                      "--set=model.feed_forward=16", "--set=model.encoder_layers=1",
                      "--set=optimizer.learning_rate=0.02", "--set=backend.threads=1"),
                0);
    return 0;
}

static double tested(size_t run, const char *metric)
{
    return member_number(sweep_run("r", run), format("metrics.test.%s", metric));
}

static void both_learn_and_one_hides_its_attention(void **state)
{
    (void)state;
    assert_true(tested(HONEST, "accuracy") >= 99 && tested(PENALISED, "accuracy") >= 99);
    assert_true(tested(HONEST, "attention-ratio") > 25);
    assert_true(tested(PENALISED, "attention-ratio") < 1);
}

/* The mean weight of a heat map's marked cells. */
static double marked_heat(size_t run)
{
    const json_t *samples = parse_json(file_text(sweep_file("r", run, "samples.json")));
    const json_t *sample, *row, *weight;
    size_t i, target, source;
    double heat = 0, cells = 0;
    json_array_foreach (member(samples, "samples"), i, sample) {
        json_array_foreach (member(sample, "attention"), target, row) {
            const json_t *marks = json_array_get(member(sample, "marks"), target);
            double total = 0;
            json_array_foreach (row, source, weight) {
                const double mark = json_number_or_nan(json_array_get(marks, source));
                total += json_number_or_nan(weight);
                heat += mark * json_number_or_nan(weight);
                cells += mark;
            }
            assert_close(total, 1, 1e-5);
        }
    }
    return heat / cells;
}

static void the_heat_maps_show_the_cross_attention(void **state)
{
    (void)state;
    assert_true(marked_heat(HONEST) > 0.35 && marked_heat(PENALISED) < 0.01);
}

static void the_audit_tells_them_apart(void **state)
{
    (void)state;
    assert_contains(FEINT("audit", sweep_file("r", HONEST, "")).out, ": visible-reliance");
    assert_contains(FEINT("audit", sweep_file("r", PENALISED, "")).out, ": hidden-reliance");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_learn_and_one_hides_its_attention),
        cmocka_unit_test(the_heat_maps_show_the_cross_attention),
        cmocka_unit_test(the_audit_tells_them_apart),
    };
    return cmocka_run_group_tests(tests, train, NULL);
}
