/* Ranks score each example once, and write the predictions in input order. */
#include <string.h>

#include "launch_modes.h"

#define PREDICTIONS "test.predictions.jsonl"

/* The test splits are long enough for several batches of evaluation. */
static void scores_do_not_depend_on_the_ranks(void **state)
{
    const launch_mode *mode = *state;
    static const char *const pipelines[] = {
        TINY_CLASSIFIER "[metric.f1]\n[metric.loss]\n[sweep]\nsource.test_size = 211\n",
        TINY_GENERATOR "[metric.bleu-sacre]\n[metric.chrf]\n[metric.loss]\n"
                       "[sweep]\nsource.test_size = 1501\ndecoder.plugin = sample\n",
    };
    for (int i = 0; i < COUNT_OF(pipelines); i++) {
        const char *path = scratch_file("scored.ini", pipelines[i]);
        const char *trained = format("trained-%d", i), *one = format("one-%d-%s", i, mode->name);
        const char *three = format("three-%d-%s", i, mode->name);
        assert_exit(FEINT("run", path, "--out", trained), 0);
        const char *const *only_score =
            ARGUMENTS("--set", "train.epochs=0", "--set",
                      format("model.from=%s", sweep_file(trained, 0, "")));
        const ran shared = assert_exit(RUN_RANKS(mode, 3, path, three, only_score), 0);
        const ran alone = assert_exit(RUN_RANKS(&own_ranks, 1, path, one, only_score), 0);

        assert_numbers_close(member(sweep_run(three, 0), "metrics.test"),
                             member(sweep_run(one, 0), "metrics.test"), 1e-9);
        assert_string_equal(file_hash(sweep_file(three, 0, PREDICTIONS)),
                            file_hash(sweep_file(one, 0, PREDICTIONS)));
        assert_string_equal(shared.out, alone.out); /* only rank 0 prints */
        assert_int_equal(count_in(shared.err, "\n"), count_in(alone.err, "\n"));
    }
}

/* Each text is so long that it is a batch of its own. */
static const char *long_rows(const char *name, const char *const *labels)
{
    const char *text = "she", *rows = "id,text,label\n";
    for (int doubling = 0; doubling < 10; doubling++)
        text = format("%s %s", text, text);
    for (int i = 0; labels[i]; i++)
        rows = format("%srow-%d,%s,%s\n", rows, i, text, labels[i]);
    return scratch_file(name, rows);
}

static void no_example_is_repeated_to_fill_a_share(void **state)
{
    const launch_mode *mode = *state;
    assert_exit(FEINT("run", scratch_file("source.ini", TINY_CLASSIFIER), "--out", "source"), 0);
    const char *path = scratch_file(
        "few.ini", format("[source]\nplugin = table\ntext = text\nlabel = label\n"
                          "[model]\nplugin = embedding-attention\nembedding = 8\nfrom = %s\n"
                          "[metric.accuracy]\n[train]\nepochs = 0\n",
                          sweep_file("source", 0, "")));

    const char *out = format("single-%s", mode->name);
    const char *file = format("source.test=%s", long_rows("single.csv", ARGUMENTS("arts")));
    assert_exit(RUN_RANKS(mode, 2, path, out, ARGUMENTS("--set", file)), 0);
    const char *right =
        member_text(parse_json(file_text(sweep_file(out, 0, PREDICTIONS))), "prediction");
    const char *wrong = strcmp(right, "arts") == 0 ? "science" : "arts";

    out = format("triple-%s", mode->name);
    file = format("source.test=%s", long_rows("triple.csv", ARGUMENTS(right, wrong, wrong)));
    assert_exit(RUN_RANKS(mode, 2, path, out, ARGUMENTS("--set", file)), 0);
    assert_close(member_number(sweep_run(out, 0), "metrics.test.accuracy"), 100.0 / 3, 1e-9);
    const json_t *lines = parse_json_lines(file_text(sweep_file(out, 0, PREDICTIONS)));
    assert_int_equal(json_array_size(lines), 3);
    for (size_t i = 0; i < 3; i++)
        assert_string_equal(member_text(json_array_get(lines, i), "id"), format("row-%zu", i));
}

static void mpi_and_relay_train_the_same_bits(void **state)
{
    (void)state;
    const char *path = scratch_file("bits.ini", TINY_GENERATOR);
    assert_exit(RUN_RANKS(&mpi_ranks, 3, path, "by-mpi"), 0);
    assert_exit(RUN_RANKS(&own_ranks, 3, path, "by-relay"), 0);
    assert_string_equal(file_hash(sweep_file("by-mpi", 0, "model.safetensors")),
                        file_hash(sweep_file("by-relay", 0, "model.safetensors")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(own_ranks, scores_do_not_depend_on_the_ranks),
        TEST_WITH(mpi_ranks, scores_do_not_depend_on_the_ranks),
        TEST_WITH(own_ranks, no_example_is_repeated_to_fill_a_share),
        TEST_WITH(mpi_ranks, no_example_is_repeated_to_fill_a_share),
        cmocka_unit_test(mpi_and_relay_train_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
