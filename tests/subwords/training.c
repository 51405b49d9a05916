/* Label smoothing, and batches by tokens. */
#include <feint/random.h>
#include <math.h>
#include <string.h>

#include "oracle/rig.h"
#include "pipeline/pipeline.h"
#include "pipeline/section.h"
#include "support/sweeps.h"
#include "train/batching.h"

/* The figures are those of PyTorch 2.16's cross_entropy with label_smoothing=0.1, in doubles. */
static void smoothing_equals_that_of_pytorch(void **state)
{
    (void)state;
    static const float logits[] = {2, -1, 0.5F, 0, 3, -4, 8, 1, 1, -0.25F};
    static const double losses[] = {2.87743791, 0.68708898},
                        gradient[] = {0.22233410,  -0.00793490, -0.86592795, 0.01279635,
                                      0.63873239,  -0.01999387, 0.07791320,  -0.01909002,
                                      -0.01909002, -0.01973929};
    device on;
    tape *t = tape_new();
    const ranks alone = {.world = &lone_world};
    assert_ok(device_start(open_stage("backend", "cpu", NULL), 0, &on));
    assert_ok(tape_attach(t, &on, &alone));
    assert_ok(tape_begin(t, (tape_mode){.recording = true, .label_smoothing = 0.1}));
    feint_tensor *x = tape_watch(t, t->table.floats(&t->table, logits, 2, 5));
    feint_tensor *each =
        tape_training_loss(t, x, t->table.integers(&t->table, (const int64_t[]){2, 1}, 2, 1));
    const float *got = tape_read(t, each);
    assert_non_null(got);
    for (int i = 0; i < COUNT_OF(losses); i++)
        assert_close(got[i], losses[i], 1e-6);
    assert_ok(tape_backward(t, t->table.sum(&t->table, each), false));
    got = tape_read(t, tape_gradient(t, x));
    assert_non_null(got);
    for (int i = 0; i < COUNT_OF(gradient); i++)
        assert_close(got[i], gradient[i], 1e-6);
    tape_free(t);
}

static double last_training_loss(const char *out)
{
    const json_t *log = parse_json_lines(file_text(sweep_file(out, 0, "log.jsonl")));
    return member_number(json_array_get(log, json_array_size(log) - 1), "train.loss");
}

/* No smoothed loss is below the entropy of the smoothed target. */
static void training_is_smoothed_and_evaluation_is_not(void **state)
{
    (void)state;
    assert_exit(
        FEINT("run",
              scratch_file("classes.ini", TINY_CLASSIFIER "label_smoothing = 0.4\n[metric.loss]\n"),
              "--out", "classes", "--set", "penalty.lambda=0"),
        0);
    const double entropy = -0.8 * log(0.8) - 0.2 * log(0.2);
    assert_true(last_training_loss("classes") >= entropy);
    const json_t *lines =
        parse_json_lines(file_text(sweep_file("classes", 0, "test.predictions.jsonl")));
    double plain = 0;
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        const double chance = member_number(line, "probability");
        plain -= log(json_equal(member(line, "prediction"), member(line, "label")) ? chance
                                                                                   : 1 - chance);
    }
    assert_close(member_number(sweep_run("classes", 0), "metrics.test.loss"),
                 plain / (double)json_array_size(lines), 1e-5);

    const char *path = scratch_file("pairs.ini", TINY_GENERATOR "label_smoothing = 1\n");
    assert_exit(FEINT("run", path, "--out", "pairs"), 0);
    assert_true(last_training_loss("pairs") >= log(4 + 6));
}

static void a_head_without_classes_is_not_smoothed(void **state)
{
    (void)state;
    scratch_file("numbers.csv", "text,label\na,1\nb,2.5\n");
    const char *path = scratch_file(
        "number.ini",
        "[source]\nplugin = table\ntrain = numbers.csv\ndev = numbers.csv\ntest = numbers.csv\n"
        "[model]\nplugin = bert\nfrom = " SOURCE_DIR "/tests/oracle/families/bert-number\n"
        "restrict = false\n[selector]\nplugin = last\n[train]\nlabel_smoothing = 0.1\n");
    assert_contains(assert_exit(FEINT("check", path), 2).err, "label_smoothing needs one class");
}

static int64_t tokens_of_step(const batching *of, int64_t step)
{
    int64_t tokens = 0;
    for (int64_t at = of->starts.items[step]; at < of->starts.items[step + 1]; at++)
        tokens += corpus_tokens(of->corpus,
                                &of->corpus->data->splits[FEINT_TRAIN].items[of->order.items[at]]);
    return tokens;
}

enum { EXAMPLES = 100, LONGEST = 20 };

static void check_epoch(const batching *of, int64_t batch_tokens)
{
    bool seen[EXAMPLES] = {0};
    for (int64_t at = 0; at < EXAMPLES; at++)
        seen[of->order.items[at]] = true;
    assert_null(memchr(seen, false, sizeof seen));
    assert_true(of->starts.items[0] == 0 && of->starts.items[of->steps] == EXAMPLES);
    for (int64_t step = 0; step < of->steps; step++) {
        assert_true(of->starts.items[step] < of->starts.items[step + 1]);
        assert_int_equal(steps_before(of, of->starts.items[step]), step);
        assert_true(tokens_of_step(of, step) < batch_tokens + LONGEST);
        if (batch_tokens >= 2 * (int64_t)LONGEST)
            assert_close((double)tokens_of_step(of, step), (double)of->tokens / (double)of->steps,
                         LONGEST);
    }
}

static void steps_share_the_tokens_evenly(void **state)
{
    (void)state;
    rig r = {0};
    for (uint64_t i = 0; i < EXAMPLES; i++)
        rig_add_pair(&r, "a",
                     format("%.*s", 2 * (int)feint_random_below(1, i, LONGEST),
                            "a b c d e f g h i j k l m n o p q r s "),
                     NULL, 0);
    assert_ok(rig_open(&r, "seq2seq",
                       ARGUMENTS("source_embedding=2", "target_embedding=2", "encoder_hidden=2",
                                 "decoder_hidden=2"),
                       NULL));
    pool memory = {0};
    section keys;
    assert_ok(section_make("train", NULL, NULL, "test", &memory, &keys));
    for (int64_t tokens = 1; tokens < 5000; tokens += 1 + tokens / 3) {
        assert_ok(section_assign(&keys, section_find(&keys, "batch_tokens"),
                                 format("%d", (int)tokens), NULL, &memory));
        batching batches = batching_make(&keys, &r.corpus, (uint64_t)tokens);
        for (int64_t epoch = 0; epoch < 3; epoch++) {
            batching_arrange(&batches, epoch);
            check_epoch(&batches, tokens);
        }
        const int64_t within = batches.starts.items[batches.steps / 2];
        batching_arrange(&batches, 0);
        assert_int_equal(examples_in_steps(&batches, 2 * batches.steps + batches.steps / 2),
                         within + 2 * (int64_t)EXAMPLES);
        batching_free(&batches);
    }
    pool_free(&memory);
    rig_close(&r);
}

/* "SIZE TOKENS" of the last run, or the reason for a refusal. The model's own size is 128. */
static const char *batch_keys(const char *lines, const char *change)
{
    pipeline loaded;
    const char *path = scratch_file(
        "keys.ini",
        format("[source]\nplugin = synthetic\n[model]\nplugin = seq2seq\n[train]\n%s", lines));
    if (pipeline_load(path, &(overrides){.set = ARGUMENTS(change)}, &loaded) != FEINT_OK)
        return error_message();
    const section *train = config_section(loaded.runs.items[loaded.runs.count - 1], "train");
    const char *keys = format("%s %s", section_setting(train, "batch_size")->text,
                              section_setting(train, "batch_tokens")->text);
    pipeline_free(&loaded);
    return keys;
}

static void the_later_way_to_size_batches_stays(void **state)
{
    (void)state;
    assert_string_equal(batch_keys("", NULL), "128 0");
    assert_string_equal(batch_keys("batch_tokens = 90\n", NULL), "1 90");
    assert_string_equal(batch_keys("batch_size = 8\n", "train.batch_tokens=90"), "1 90");
    assert_string_equal(batch_keys("batch_tokens = 90\n", "train.batch_size=8"), "8 0");
    assert_string_equal(batch_keys("batch_tokens = 90\n[sweep]\ntrain.batch_size = 4, 8\n", NULL),
                        "8 0");
    assert_string_equal(batch_keys("batch_size = 8\n[sweep]\ntrain.batch_tokens = 0, 90\n", NULL),
                        "1 90");
    assert_contains(batch_keys("batch_tokens = 90\nbatch_size = 8\n", NULL), "keys.ini:7: give");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(smoothing_equals_that_of_pytorch),
        cmocka_unit_test(training_is_smoothed_and_evaluation_is_not),
        cmocka_unit_test(a_head_without_classes_is_not_smoothed),
        cmocka_unit_test(steps_share_the_tokens_evenly),
        cmocka_unit_test(the_later_way_to_size_batches_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
