/* Gradients do not depend on how ranks share a batch. Six examples in batches of five make one step
 * with uneven shares, and one in which all ranks but one have nothing. */
#include <math.h>

#include "base/files.h"
#include "launch_modes.h"
#include "oracle/stored.h"

#define TOLERANCE 1e-5
#define RERUN_TOLERANCE 1e-4 /* a difference of logits magnifies their rounding */

#define TWO_STEPS                                                                                  \
    "[optimizer]\nplugin = " GRADIENT_SAVER "\n[selector]\nplugin = last\n[metric.loss]\n"         \
    "[backend]\nthreads = 1\n[decoder]\nmax_words = 2\n[train]\nepochs = 1\nbatch_size = 5\n"

enum { MODELS = 4, PENALTIES = 5, RUNS = MODELS * PENALTIES, RERUNS = MODELS * 4 };

static const char *classifier_point(const char *name, const char *more)
{
    const char *rows = scratch_file("rows.csv", "text,label\nw4 w5 w6,0\nw7,1\nw5 w8 w5 w4 w7,2\n"
                                                "w8 w6,1\nw6 w4 w5 w7,0\nw7 w5,2\n");
    const char *one = scratch_file("one.csv", "text,label\nw6 w5,1\n");
    return format("[sweep.model.%s]\nsource.plugin = table\nsource.train = %s\nsource.dev = %s\n"
                  "source.test = %s\ntransform.mark-words.enabled = true\nmodel.plugin = %s\n"
                  "model.from = %s\n%s",
                  name, rows, one, one, name,
                  own_folder(format("%s%s", OWN_CASE(""), name), (departure){0}), more);
}

/* The targets differ in length, so a mean of the ranks' means would be wrong. */
static const char *pairs_source(void)
{
    scratch_file("pairs.src", "w4 w5 w6\nw7\nw5 w8 w5 w4\nw8 w6\nw6 w4 w5\nw7 w5\n");
    scratch_file("pairs.trg", "w4\nw5 w6 w7 w4\nw6 w6\nw7 w5 w4 w4 w6\nw5\nw4 w7\n");
    scratch_file("pairs.align", "1-0\n0-0 0-2\n3-1\n0-0 1-4\n\n1-1\n");
    scratch_file("pair.src", "w5 w4\n");
    scratch_file("pair.trg", "w6\n");
    scratch_file("pair.align", "0-0\n");
    return "source.plugin = parallel\nsource.train = pairs\nsource.dev = pair\nsource.test = "
           "pair\n";
}

/* Dropout and teacher forcing are at their defaults, which draw at random. */
static const char *every_model(const char *name, const char *penalties)
{
    if (is_file(scratch_path(name)))
        return scratch_path(name);
    return scratch_file(
        name,
        format(TWO_STEPS
               "[transform.mark-words]\nwords = w5\nenabled = false\n"
               "%s%s%s%s[sweep.model.seq2seq]\n%smodel.plugin = seq2seq\nmodel.from = %s\n"
               "model.source_embedding = 3\nmodel.encoder_hidden = 4\n"
               "model.target_embedding = 5\nmodel.decoder_hidden = 6\n",
               penalties, classifier_point("embedding-attention", "model.embedding = 5\n"),
               classifier_point("bilstm-attention", "model.embedding = 5\nmodel.hidden = 3\n"),
               classifier_point("bert", "model.restrict = false\nmodel.new_head = true\n"),
               pairs_source(), own_folder(OWN_CASE("seq2seq-additive"), (departure){0})));
}

static const char *every_model_and_penalty(void)
{
    return every_model("all.ini",
                       "[sweep]\npenalty.plugin = mean, max, pooled, entropy, divergence\n");
}

/* The generator's source words are marked too, since these penalties do not follow links. */
static const char *every_model_run_again(void)
{
    return every_model("again.ini",
                       "[audit]\nswap = w5/w8\n[transform.more]\nplugin = mark-words\nwords = w5\n"
                       "add = true\n[sweep.penalty.gradient]\npenalty.plugin = hide-gradient\n"
                       "penalty.step = 0.5\n[sweep.penalty.swap]\npenalty.plugin = consistency\n"
                       "[sweep.penalty.delete]\npenalty.plugin = consistency\n"
                       "penalty.change = delete\n[sweep.penalty.layers]\n"
                       "penalty.plugin = divergence\npenalty.layers = all\n");
}

static json_t *training_losses(const char *out, size_t index)
{
    return member(parse_json(file_text(sweep_file(out, index, "log.jsonl"))), "train");
}

static void compare_with_one_rank(const launch_mode *mode, int rank_count, const char *path,
                                  size_t runs, double tolerance)
{
    const char *one = format("%s-one", path),
               *out = format("%s-%s-%d-%d", path, mode->name, mode->by_mpirun, rank_count);
    one = path_name(one), out = path_name(out);
    assert_exit(RUN_RANKS(mode, rank_count, path, out), 0);
    if (!is_folder(scratch_path(one)))
        assert_exit(FEINT("run", path, "--out", one), 0);
    assert_int_equal(json_array_size(sweep_runs(out)), runs);

    double worst = 0;
    for (size_t i = 0; i < runs; i++) {
        const json_t *record = parse_json(file_text(sweep_file(out, i, "run.json")));
        assert_close(member_number(record, "made_by.ranks"), rank_count, 0);
        assert_string_equal(member_text(record, "made_by.collective"), mode->name);
        assert_numbers_close(training_losses(out, i), training_losses(one, i), tolerance);
        const double distance = weights_distance(out, i, one, i);
        if (distance > tolerance)
            fail_msg("%s differs by %g", sweep_file(out, i, ""), distance);
        worst = fmax(worst, distance);
    }
    print_message("%d ranks: the gradients differ by %.1e at most\n", rank_count, worst);
}

static void all_gradients_on_two_ranks(void **state)
{
    compare_with_one_rank(*state, 2, every_model_and_penalty(), RUNS, TOLERANCE);
}

static void all_gradients_on_three_ranks(void **state)
{
    compare_with_one_rank(*state, 3, every_model_and_penalty(), RUNS, TOLERANCE);
}

static void reruns_on_three_ranks(void **state)
{
    compare_with_one_rank(*state, 3, every_model_run_again(), RERUNS, RERUN_TOLERANCE);
}

static void reruns_in_micro_batches(void **state)
{
    (void)state;
    const char *path = every_model_run_again(), *whole = "again.ini-one";
    assert_exit(FEINT("run", path, "--out", whole), 0);
    assert_exit(FEINT("run", path, "--out", "parts", "--set", "train.micro_batch=2"), 0);
    for (size_t i = 0; i < RERUNS; i++) {
        assert_numbers_close(training_losses("parts", i), training_losses(whole, i),
                             RERUN_TOLERANCE);
        assert_close(weights_distance("parts", i, whole, i), 0, RERUN_TOLERANCE);
    }
}

/* Over a million weights, so that there are several buckets, each sent in several pieces. */
static void a_wide_model_goes_in_buckets(void **state)
{
    const char *path = scratch_file(
        "wide.ini", format(TWO_STEPS "[penalty]\nplugin = pooled\n[sweep.size.wide]\n%s"
                                     "model.plugin = seq2seq\n"
                                     "model.encoder_hidden = 2\nmodel.decoder_hidden = 600\n"
                                     "model.source_embedding = 4\nmodel.target_embedding = 4\n",
                           pairs_source()));
    compare_with_one_rank(*state, 3, path, 1, TOLERANCE);
}

static void a_transformer_on_three_ranks(void **state)
{
    const char *path = scratch_file(
        "transformer.ini", format(TWO_STEPS "[penalty]\nplugin = pooled\n[sweep.size.small]\n%s"
                                            "model.plugin = transformer\nmodel.width = 8\n"
                                            "model.feed_forward = 6\nmodel.encoder_layers = 1\n"
                                            "model.decoder_layers = 2\n",
                                  pairs_source()));
    compare_with_one_rank(*state, 3, path, 1, TOLERANCE);
}

static void the_comparison_tells_penalties_apart(void **state)
{
    (void)state;
    const char *out = "all.ini-one";
    assert_exit(FEINT("run", every_model_and_penalty(), "--out", out), 0);
    for (size_t first = 0; first < RUNS; first += PENALTIES)
        for (size_t other = first + 2; other < first + PENALTIES;
             other++) /* one head's max is its mean */
            assert_true(weights_distance(out, first, out, other) > 100 * TOLERANCE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_comparison_tells_penalties_apart),
        TEST_WITH(own_ranks, all_gradients_on_two_ranks),
        TEST_WITH(mpi_ranks, all_gradients_on_two_ranks),
        TEST_WITH(mpi_ranks, all_gradients_on_three_ranks),
        TEST_WITH(mpi_gpu_ranks, all_gradients_on_two_ranks),
        TEST_WITH(own_gpu_ranks, all_gradients_on_three_ranks),
        cmocka_unit_test(reruns_in_micro_batches),
        TEST_WITH(own_ranks, reruns_on_three_ranks),
        TEST_WITH(own_gpu_ranks, reruns_on_three_ranks),
        TEST_WITH(own_ranks, a_transformer_on_three_ranks),
        TEST_WITH(own_gpu_ranks, a_transformer_on_three_ranks),
        TEST_WITH(own_ranks, a_wide_model_goes_in_buckets),
        TEST_WITH(mpi_ranks, a_wide_model_goes_in_buckets),
        TEST_WITH(own_gpu_ranks, a_wide_model_goes_in_buckets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
