/* Runs with subwords, through the program. A target is its source's words in capitals, and linked
 * to them in order. Most words have several pieces. Every split has the same few sentences, which
 * the model learns by heart: in a second of training, new ones would come right only by luck. */
#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "durability/same_work.h"
#include "ranks/launch_modes.h"

enum { SENTENCES = 12 };

static const char *path, *run;

static void write_split(const char *name, int count)
{
    static const char *const words[][2] = {
        {"tara", "TARA"}, {"rato", "RATO"}, {"o", "O"}, {"totem", "TOTEM"}, {"me", "ME"}};
    const char *sides[] = {"", "", ""};
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < 2 + i % 3; k++) {
            const char *const *word =
                words[feint_random_below((uint64_t)(i % SENTENCES), (uint64_t)k, COUNT_OF(words))];
            const char *after = k < 1 + i % 3 ? " " : "\n";
            sides[0] = format("%s%s%s", sides[0], word[0], after);
            sides[1] = format("%s%s%s", sides[1], word[1], after);
            sides[2] = format("%s%d-%d%s", sides[2], k, k, after);
        }
    }
    scratch_file(format("%s.src", name), sides[0]);
    scratch_file(format("%s.trg", name), sides[1]);
    scratch_file(format("%s.align", name), sides[2]);
}

#define DATA_AND_MODEL                                                                             \
    "[source]\nplugin = parallel\ntrain = train\ndev = dev\ntest = test\n"                         \
    "[model]\nplugin = seq2seq\nsource_embedding = 8\ntarget_embedding = 8\n"                      \
    "dropout = 0\nteacher_forcing = 1\n"                                                           \
    "encoder_hidden = 12\ndecoder_hidden = 24\n[backend]\nthreads = 1\n"                           \
    "[decoder]\nmax_words = 30\n"

#define RUN(out, ...) FEINT("run", path, "--out", out, __VA_ARGS__)
#define BRIEFLY "--set=train.max_steps=17", "--set=model.dropout=0.2"

static int train_once(void **state)
{
    (void)state;
    write_split("train", 8 * SENTENCES);
    write_split("dev", SENTENCES);
    write_split("test", SENTENCES);
    /* With one other word in the references, figures of words and of pieces differ. */
    const char *references = file_text(scratch_path("test.trg"));
    scratch_file("test.trg", format("TOTEMOO%s", strchr(references, ' ')));
    path = scratch_file(
        "pieces.ini", DATA_AND_MODEL
        "[tokenizer]\nmerges = 6\n[penalty]\nplugin = pooled\nlambda = 0.01\n"
        "[penalty.unruly]\nplugin = " UNRULY "\n[selector]\nplugin = last\n"
        "[optimizer]\nlearning_rate = 0.02\ndecay = linear\n"
        "[metric.accuracy]\n[metric.loss]\n[metric.attention-ratio]\n"
        "[metric.bleu-sacre]\n"
        "[train]\nepochs = 15\npatience = 0\nbatch_tokens = 70\nlabel_smoothing = 0.1\n");
    assert_exit(RUN("whole", NULL), 0);
    assert_exit(RUN("brief", BRIEFLY), 0);
    run = sweep_file("whole", 0, "");
    return 0;
}

static void metrics_see_joined_words(void **state)
{
    (void)state;
    const json_t *lines =
        parse_json_lines(file_text(sweep_file("whole", 0, "test.predictions.jsonl")));
    const char *outputs = "";
    for (size_t i = 0; i < json_array_size(lines); i++)
        outputs = format("%s%s\n", outputs, member_text(json_array_get(lines, i), "prediction"));
    assert_string_equal(outputs, file_text(scratch_path("dev.trg")));

    const json_t *scored =
        parse_json(assert_exit(FEINT("score", scratch_file("outputs.txt", outputs), "--ref",
                                     "test.trg", "--metric", "bleu-sacre", "--json"),
                               0)
                       .out);
    const json_t *values = member(sweep_run("whole", 0), "metrics.test");
    assert_true(member_number(values, "bleu-sacre") < 100);
    assert_close(member_number(values, "bleu-sacre"), member_number(scored, "bleu-sacre"), 1e-9);
    /* The test split has 36 words and 12 ends. */
    assert_close(member_number(values, "accuracy"), 100.0 * 47 / 48, 1e-9);
    const json_t *again = parse_json(assert_exit(FEINT("eval", run, "--json"), 0).out);
    assert_true(
        json_equal(member(json_array_get(member(again, "runs"), 0), "metrics.test"), values));
}

static void assert_weights_of_words(const json_t *row, size_t count)
{
    double total = 0;
    assert_int_equal(json_array_size(row), count);
    for (size_t i = 0; i < count; i++)
        total += json_number_value(json_array_get(row, i));
    assert_close(total, 1, 1e-3);
}

static void predictions_and_heat_maps_go_by_words(void **state)
{
    (void)state;
    const json_t *line = parse_json(
        assert_exit(run_program(BUILD_DIR "/feint", ARGUMENTS("predict", run), "totem t☃ra o\n"), 0)
            .out);
    assert_true(json_equal(member(line, "tokens"),
                           parse_json("[\"<sos>\", \"totem\", \"t☃ra\", \"o\", \"<eos>\"]")));
    const json_t *rows = member(line, "attention");
    assert_int_equal(json_array_size(rows), count_in(member_text(line, "prediction"), " ") + 2);
    for (size_t i = 0; i < json_array_size(rows); i++)
        assert_weights_of_words(json_array_get(rows, i), 5);

    const json_t *sample = json_array_get(
        member(parse_json(file_text(sweep_file("whole", 0, "samples.json"))), "samples"), 0);
    const size_t words = json_array_size(member(sample, "words"));
    assert_int_equal(json_array_size(member(sample, "attention")), words - 1);
    for (size_t i = 0; i + 2 < words; i++) {
        assert_weights_of_words(json_array_get(member(sample, "attention"), i), words);
        assert_int_equal(
            json_integer_value(json_array_get(json_array_get(member(sample, "marks"), i), i + 1)),
            1);
    }
}

static void explanations_and_audits_go_by_words(void **state)
{
    (void)state;
    const json_t *lines = parse_json_lines(assert_exit(FEINT("explain", run), 0).out);
    assert_int_equal(json_array_size(lines), 12);
    for (size_t i = 0; i < 12; i++) {
        const json_t *decisions = member(json_array_get(lines, i), "decisions");
        assert_int_equal(json_array_size(decisions), 3 + i % 3);
        for (size_t k = 0; k < 2 + i % 3; k++) {
            const json_t *decision = json_array_get(decisions, k);
            const char *piece = member_text(decision, "piece");
            assert_memory_equal(piece, member_text(decision, "word"), strcspn(piece, "@"));
            for (size_t word = 0; word < 2 + i % 3; word++)
                assert_int_equal(
                    json_integer_value(json_array_get(member(decision, "marks"), word)), word == k);
        }
    }
    const json_t *audit = json_array_get(
        member(parse_json(assert_exit(FEINT("audit", run, "--json"), 0).out), "audits"), 0);
    assert_close(member_number(audit, "decisions"), 36, 0);
    assert_true(member_number(audit, "attention_zeroed.effect") > 0);
}

static ran run_until(int step, const char *out, const char *change)
{
    setenv("UNRULY", format("stop %d", step), 1);
    const ran result = RUN(out, BRIEFLY, change);
    unsetenv("UNRULY");
    return result;
}

static void a_resumed_run_has_the_same_bits(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++)
        assert_exit(run_until(5, "resumed", NULL), 75);
    assert_contains(assert_exit(RUN("resumed", BRIEFLY), 0).err, "after step 15");
    assert_same_work("resumed", "brief");
}

/* Gradients are compared, and not weights. Those of additive attention start near 0, where Adam
 * magnifies their rounding, as it does on one rank with micro-batches. */
static void three_ranks_take_the_same_steps(void **state)
{
    (void)state;
    const char *saving = scratch_file(
        "gradients.ini", DATA_AND_MODEL
        "[tokenizer]\nmerges = 6\n[penalty]\nplugin = pooled\n[selector]\nplugin = last\n"
        "[optimizer]\nplugin = " GRADIENT_SAVER "\n[metric.loss]\n"
        "[train]\nepochs = 2\nbatch_tokens = 70\nlabel_smoothing = 0.1\nshuffle = true\n");
    const char *from = format("--set=model.from=%s", sweep_file("brief", 0, ""));
    assert_exit(FEINT("run", saving, "--out", "one", from, BRIEFLY), 0);
    assert_exit(RUN_RANKS(&own_ranks, 3, saving, "three", ARGUMENTS(from, BRIEFLY)), 0);
    assert_close(weights_distance("three", 0, "one", 0), 0, 1e-5);
    assert_true(json_equal(member(sweep_run("three", 0), "train.tokens"),
                           member(sweep_run("one", 0), "train.tokens")));

    assert_exit(RUN_RANKS(&own_ranks, 3, path, "ranks", ARGUMENTS("--set=train.max_steps=1")), 0);
    assert_string_equal(file_hash(sweep_file("ranks", 0, "vocabulary.json")),
                        file_hash(sweep_file("brief", 0, "vocabulary.json")));
}

static void an_edited_vocabulary_is_noticed(void **state)
{
    (void)state;
    assert_exit(RUN("edited", "--set=train.max_steps=1"), 0);
    const char *file = sweep_file("edited", 0, "vocabulary.json");
    json_t *stored = parse_json(file_text(file));
    json_array_remove(member(stored, "tokenizer.target_rules"), 0);
    assert_int_equal(json_dump_file(stored, file, 0), 0);
    for (const char *const *command = ARGUMENTS("eval", "predict", "explain", "audit"); *command;
         command++) {
        const ran refused = FEINT(*command, sweep_file("edited", 0, ""));
        assert_int_not_equal(refused.status, 0);
        assert_contains(refused.err, "vocabulary.json");
    }
}

static void a_saved_model_keeps_its_pieces(void **state)
{
    (void)state;
    const char *from = format("--set=model.from=%s", run);
    assert_exit(RUN("tuned", from, "--set=train.max_steps=1", "--set=source.limit=2"), 0);
    assert_string_equal(file_hash(sweep_file("tuned", 0, "vocabulary.json")),
                        file_hash(sweep_file("whole", 0, "vocabulary.json")));
    assert_contains(assert_exit(FEINT("check", path, from, "--set=tokenizer.merges=7"), 2).err,
                    "tokenizer.merges = 6");
    assert_contains(
        assert_exit(FEINT("check", scratch_file("words.ini", DATA_AND_MODEL), from), 2).err,
        "tokenizer.plugin = bpe");
    assert_contains(assert_exit(FEINT("eval", run, "--set=tokenizer.merges=7"), 2).err,
                    "no effect");
    assert_contains(
        assert_exit(FEINT("check", scratch_file("classes.ini", TINY_CLASSIFIER "[tokenizer]\n")), 2)
            .err,
        "serves a generator");
}

static void another_tokenizer_works_and_is_held_to_its_contract(void **state)
{
    (void)state;
    const char *spelling = "--set=tokenizer.plugin=" SPELLING;
    assert_exit(RUN("spelled", BRIEFLY, spelling, "--set=tokenizer.min_count=99",
                    "--set=tokenizer.vocabulary=separate"),
                0);
    assert_contains(file_text(sweep_file("spelled", 0, "vocabulary.json")), "\"M\"");
    assert_exit(FEINT("eval", sweep_file("spelled", 0, "")), 0);

    const char *unsteady = "--set=tokenizer.plugin=" UNSTEADY;
    assert_exit(run_until(2, "unsteady", unsteady), 75);
    assert_contains(assert_exit(RUN("unsteady", BRIEFLY, unsteady), 1).err, "cannot resume");
    assert_contains(
        assert_exit(RUN_RANKS(&own_ranks, 3, path, "apart", ARGUMENTS(unsteady)), 1).err,
        "different pieces on different ranks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metrics_see_joined_words),
        cmocka_unit_test(predictions_and_heat_maps_go_by_words),
        cmocka_unit_test(explanations_and_audits_go_by_words),
        cmocka_unit_test(a_resumed_run_has_the_same_bits),
        cmocka_unit_test(three_ranks_take_the_same_steps),
        cmocka_unit_test(an_edited_vocabulary_is_noticed),
        cmocka_unit_test(a_saved_model_keeps_its_pieces),
        cmocka_unit_test(another_tokenizer_works_and_is_held_to_its_contract),
    };
    return cmocka_run_group_tests(tests, train_once, NULL);
}
