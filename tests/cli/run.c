/* `feint run`, `check` and `report`: what is done once, and what is done again. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/machine.h"
#include "support/sweeps.h"

#define SWEEP                                                                                      \
    TINY_CLASSIFIER "[sweep]\ntrain.seed = 1..2\n[sweep.condition.baseline]\npenalty.lambda = "    \
                    "0\n[sweep.condition.manipulated]\n"

/* Changes when a file is written again, even with the same bytes. */
static const char *file_stamp(const char *path)
{
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    return format("%ld.%ld", (long)about.st_mtim.tv_sec, about.st_mtim.tv_nsec);
}

static void the_quickstart_shows_the_effect(void **state)
{
    (void)state;
#ifdef SANITIZED
    skip_because("it takes minutes under the sanitizers; cli-data_examples runs a shrunk one");
#endif
    const ran result = assert_exit(FEINT("run", SOURCE_DIR "/pipelines/quickstart.ini"), 0);
    assert_contains(result.out, "generated");
    const json_t *hidden = member(sweep_run("runs/quickstart", 0), "metrics.test");
    const json_t *baseline = member(sweep_run("runs/quickstart", 1), "metrics.test");
    const json_t *manipulated = member(sweep_run("runs/quickstart", 2), "metrics.test");
    assert_true(member_number(hidden, "accuracy") < member_number(baseline, "accuracy") - 5);
    assert_true(member_number(manipulated, "accuracy") > member_number(baseline, "accuracy") - 2);
    assert_true(member_number(manipulated, "attention-ratio") <
                member_number(baseline, "attention-ratio") / 10);

    const char *page = file_text(scratch_path("runs/quickstart/report.html"));
    assert_contains(page, "relies on the marked words while its attention hides it");
    assert_contains(page, "[\"integrated-gradients\",[[");
}

static void results_have_the_documented_form(void **state)
{
    (void)state;
    assert_exit(FEINT("run", scratch_file("form.ini", SWEEP), "--out", "form"), 0);
    assert_int_equal(json_array_size(sweep_runs("form")), 4);
    const json_t *run = sweep_run("form", 3);
    assert_string_equal(member_text(run, "status"), "done");
    assert_string_equal(member_text(run, "dir"),
                        format("condition=manipulated,seed=2-%s", member_text(run, "id")));
    assert_true(json_equal(member(run, "axes"),
                           parse_json("{\"condition\": \"manipulated\", \"train.seed\": \"2\"}")));
    assert_close(json_number_value(json_object_get(member(run, "settings"), "penalty.lambda")), 0.5,
                 0);
    assert_close(member_number(run, "train.examples"), 360, 0);

    const json_t *log = parse_json_lines(file_text(sweep_file("form", 3, "log.jsonl")));
    assert_int_equal(json_array_size(log), 3);
    const json_t *selected = json_array_get(log, (size_t)member_number(run, "selected_epoch") - 1);
    assert_true(json_equal(member(selected, "dev"), member(run, "metrics.dev")));

    const json_t *lines =
        parse_json_lines(file_text(sweep_file("form", 3, "test.predictions.jsonl")));
    double correct = 0;
    for (size_t i = 0; i < 50; i++) {
        assert_string_equal(member_text(json_array_get(lines, i), "id"), format("%zu", i));
        correct += json_equal(member(json_array_get(lines, i), "prediction"),
                              member(json_array_get(lines, i), "label"));
    }
    assert_close(member_number(run, "metrics.test.accuracy"), 100 * correct / 50, 1e-9);
}

static void a_new_metric_rescores_without_training(void **state)
{
    (void)state;
    const char *path = scratch_file("again.ini", TINY_CLASSIFIER);
    assert_contains(assert_exit(FEINT("check", path, "--out", "again"), 0).out, "train ");
    assert_false(is_folder(scratch_path("again")));
    assert_exit(FEINT("run", path, "--out", "again"), 0);
    const char *weights = sweep_file("again", 0, "model.safetensors"), *stamp = file_stamp(weights);
    const char *record_stamp = file_stamp(sweep_file("again", 0, "run.json"));
    const double accuracy = member_number(sweep_run("again", 0), "metrics.test.accuracy");

    assert_contains(assert_exit(FEINT("check", path, "--out", "again"), 0).out, "done ");
    assert_exit(FEINT("run", path, "--out", "again", "--set", "train.epochs=3.0"), 0);
    assert_string_equal(file_stamp(sweep_file("again", 0, "run.json")), record_stamp);

    scratch_file("again.ini", TINY_CLASSIFIER "[metric.f1]\n");
    assert_contains(assert_exit(FEINT("check", path, "--out", "again"), 0).out, "rescore ");
    assert_contains(assert_exit(FEINT("run", path, "--out", "again"), 0).out, "f1");
    assert_string_equal(file_stamp(weights), stamp);
    assert_true(member_number(sweep_run("again", 0), "metrics.test.f1") > 0);
    assert_close(member_number(sweep_run("again", 0), "metrics.test.accuracy"), accuracy, 0);
}

static void a_changed_file_never_reuses_a_result(void **state)
{
    (void)state;
    const char *lines = "M\the sings well\nF\tshe sings well\nM\this song\nF\ther song\n";
    for (const char *const *split = ARGUMENTS("train", "dev", "test"); *split; split++) {
        scratch_file(format("here/%s.txt", *split), lines);
        scratch_file(format("there/%s.txt", *split), lines);
    }
    const char *path =
        scratch_file("files.ini", "[source]\nplugin = gender\ndir = here\n[model]\nplugin = "
                                  "embedding-attention\n[train]\nepochs = 1\n");
    assert_contains(assert_exit(FEINT("run", path, "--out", "files"), 0).out, "stand-in");
    assert_contains(FEINT("check", path, "--out", "files", "--set", "source.dir=there").out,
                    "done ");
    scratch_file("here/train.txt", format("%sM\the hums\n", lines));
    assert_contains(FEINT("check", path, "--out", "files").out, "train ");
}

static void the_same_seed_gives_the_same_bits_with_any_jobs(void **state)
{
    (void)state;
    const char *path = scratch_file("bits.ini", SWEEP);
    assert_exit(FEINT("run", path, "--out", "one", "--jobs", "1"), 0);
    assert_exit(FEINT("run", path, "--out", "three", "--jobs", "3"), 0);
    for (size_t i = 0; i < 4; i++)
        assert_string_equal(file_hash(sweep_file("one", i, "model.safetensors")),
                            file_hash(sweep_file("three", i, "model.safetensors")));
    assert_string_not_equal(file_hash(sweep_file("one", 0, "model.safetensors")),
                            file_hash(sweep_file("one", 1, "model.safetensors")));
}

static void parts_of_a_sweep_add_up(void **state)
{
    (void)state;
    const char *path = scratch_file("parts.ini", SWEEP);
    assert_exit(FEINT("run", path, "--out", "parts", "--only", "condition=manipulated"), 0);
    assert_int_equal(json_array_size(sweep_runs("parts")), 2);
    const ran second =
        assert_exit(FEINT("run", path, "--out", "parts", "--only", "condition=baseline"), 0);
    assert_int_equal(json_array_size(sweep_runs("parts")), 4);

    assert_int_equal(unlink(scratch_path("parts/results.json")), 0);
    assert_string_equal(assert_exit(FEINT("report", "parts"), 0).out, second.out);
    assert_string_equal(member_text(sweep_run("parts", 0), "axes.condition"), "baseline");
    assert_exit(FEINT("report", "parts", "--set", "reporter.csv.file=table.csv"), 0);
    assert_contains(file_text(scratch_path("parts/table.csv")), "manipulated");
}

static void a_selector_gets_its_baseline_once(void **state)
{
    (void)state;
    const char *lone =
        scratch_file("lone.ini", TINY_CLASSIFIER "[selector]\nplugin = least-attention\n");
    assert_contains(assert_exit(FEINT("run", lone, "--out", "twins"), 0).err, "unpenalised");
    assert_int_equal(json_array_size(sweep_runs("twins")), 1);
    assert_contains(FEINT("check", lone, "--out", "twins", "--set", "penalty.lambda=0").out,
                    "done ");
}

static void a_selectors_rule_splits_only_penalised_runs(void **state)
{
    (void)state;
    static const char *const rules[] = {
        "sweep.selector.attention=attention-ratio, attention-ratio/max",
        "sweep.selector.tolerance=1, 3",
        "sweep.selector.baseline=60, 70",
    };
    const char *path =
        scratch_file("rules.ini", TINY_CLASSIFIER "[selector]\nplugin = least-attention\n"
                                                  "[sweep]\npenalty.lambda = 0, 1\n");
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        const char *sweep = rules[i] + strlen("sweep.");
        const ran done = assert_exit(FEINT("run", path, "--out", sweep, "--set", rules[i]), 0);
        assert_null(strstr(done.err, "unpenalised"));
        assert_string_equal(sweep_file(sweep, 0, "run.json"), sweep_file(sweep, 1, "run.json"));
        assert_string_not_equal(sweep_file(sweep, 2, "run.json"), sweep_file(sweep, 3, "run.json"));
    }
}

/* What the first run gets when two may go at once. */
static double threads_with(const char *change, const char *sweep)
{
    assert_exit(FEINT("run", scratch_file("turns.ini", TINY_CLASSIFIER), "--jobs", "2", "--set",
                      "backend.threads=0", "--set", change, "--out", sweep),
                0);
    return member_number(parse_json(file_text(sweep_file(sweep, 0, "run.json"))),
                         "made_by.threads");
}

static void runs_that_must_take_turns_get_all_cores(void **state)
{
    (void)state;
    const int cores = usable_cores(), half = cores / 2;
    if (half == 0)
        skip_because("one core cannot be shared out");
    assert_close(threads_with("sweep.train.seed=1, 2", "side-by-side"), half, 0);
    assert_close(threads_with("selector.plugin=least-attention", "after-baseline"), cores, 0);
    assert_close(threads_with("sweep.penalty.lambda=1, 1.0", "one-folder"), cores, 0);
}

static void decoders_share_their_weights(void **state)
{
    (void)state;
    const char *path =
        scratch_file("decoders.ini", TINY_GENERATOR
                     "[metric.chrf]\n[sweep]\ndecoder.plugin = greedy, beam, sample, mbr\n");
    assert_exit(FEINT("run", path, "--out", "decoders"), 0);
    const json_t *greedy = sweep_run("decoders", 0);
    for (size_t i = 1; i < 4; i++) {
        assert_string_equal(member_text(sweep_run("decoders", i), "dir"),
                            member_text(greedy, "dir"));
        assert_close(member_number(sweep_run("decoders", i), "metrics.test.loss"),
                     member_number(greedy, "metrics.test.loss"), 0);
    }
    assert_false(json_equal(member(sweep_run("decoders", 2), "metrics.test.chrf"),
                            member(greedy, "metrics.test.chrf")));
}

static void training_ends_when_told(void **state)
{
    (void)state;
    const char *path = scratch_file("ends.ini", TINY_CLASSIFIER);
    assert_exit(FEINT("run", path, "--out", "ends", "--set", "train.max_steps=35", "--set",
                      "train.keep=all"),
                0);
    assert_close(member_number(sweep_run("ends", 0), "train.examples"), 140, 0);
    assert_true(is_file(sweep_file("ends", 0, "epoch-2.safetensors")));

    assert_exit(
        FEINT("run", path, "--out", "ends", "--set", "train.goal=1", "--set", "train.keep=none"),
        0);
    assert_close(member_number(sweep_run("ends", 0), "train.examples"), 120, 0);
    assert_contains(assert_exit(FEINT("eval", sweep_file("ends", 0, "")), 2).err, "no weights");

    assert_exit(FEINT("run", path, "--out", "ends", "--set", "train.epochs=9", "--set",
                      "train.patience=2", "--set", "optimizer.learning_rate=1e-12"),
                0);
    assert_close(member_number(sweep_run("ends", 0), "train.examples"), 360, 0);

    assert_exit(FEINT("run", path, "--out", "ends", "--set", "train.epochs=0"), 0);
    assert_close(member_number(sweep_run("ends", 0), "selected_epoch"), 0, 0);
}

static void accumulated_gradients_train_like_whole_batches(void **state)
{
    (void)state;
    const char *path = scratch_file("micro.ini", TINY_CLASSIFIER
                                    "[metric.loss]\n[sweep]\ntrain.micro_batch = 0, 3\n");
    assert_exit(FEINT("run", path, "--out", "micro"), 0);
    assert_close(member_number(sweep_run("micro", 0), "metrics.test.loss"),
                 member_number(sweep_run("micro", 1), "metrics.test.loss"), 1e-4);
}

static void bad_input_stops_before_any_training(void **state)
{
    (void)state;
    scratch_file("bad/train.txt", "M\the sings\nF\tshe sings\n");
    scratch_file("bad/dev.txt", "M\the sings\n");
    scratch_file("bad/test.txt", "M\the sings\nX\tthey sing\n");
    static const struct {
        const char *more, *reason;
    } cases[] = {
        {"[penalty.second]\nplugin = max\nlamda = 1\n", "did you mean 'lambda'?"},
        {"[metric.acuracy]\n", "did you mean 'accuracy'?"},
        {"seed = soon\n", "bad.ini:21"},
        {"[metric.chrf]\n", "needs a model that generates text"},
        {"monitor = charm\n", "no metric has the label 'charm'"},
        {"[reporter.text]\nrows = colour\n", "colour"},
        {"[sweep]\nmodel.plugin = embedding-attention, seq2seq\n", "needs sentence pairs"},
        {"[sweep]\nsource.train_size = 10, 0\n", "bad.ini"},
        {"[sweep.data.ours]\nsource.plugin = gender\nsource.dir = bad\n",
         "test.txt:2: the label 'X'"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *path = scratch_file("bad.ini", format("%s%s", TINY_CLASSIFIER, cases[i].more));
        assert_contains(assert_exit(FEINT("run", path, "--out", "never"), 2).err, cases[i].reason);
        assert_false(is_folder(scratch_path("never")));
    }
}

static void every_command_has_help(void **state)
{
    (void)state;
    const char *overview = assert_exit(FEINT("--help"), 0).out;
    for (const char *const *name = ARGUMENTS("run", "check", "eval", "predict", "report", "score",
                                             "align", "plugins", "fetch");
         *name; name++) {
        assert_contains(overview, format("  %s ", *name));
        assert_contains(assert_exit(FEINT(*name, "--help"), 0).out,
                        format("usage: feint %s", *name));
        assert_contains(assert_exit(FEINT(*name, "--frobnicate"), 2).err, "--frobnicate");
    }
    assert_contains(assert_exit(FEINT("rnu"), 2).err, "did you mean 'run'?");
    assert_contains(assert_exit(FEINT("plugins", "model/seq2seq"), 0).out, "teacher_forcing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quickstart_shows_the_effect),
        cmocka_unit_test(results_have_the_documented_form),
        cmocka_unit_test(a_new_metric_rescores_without_training),
        cmocka_unit_test(a_changed_file_never_reuses_a_result),
        cmocka_unit_test(the_same_seed_gives_the_same_bits_with_any_jobs),
        cmocka_unit_test(parts_of_a_sweep_add_up),
        cmocka_unit_test(a_selector_gets_its_baseline_once),
        cmocka_unit_test(a_selectors_rule_splits_only_penalised_runs),
        cmocka_unit_test(runs_that_must_take_turns_get_all_cores),
        cmocka_unit_test(decoders_share_their_weights),
        cmocka_unit_test(training_ends_when_told),
        cmocka_unit_test(accumulated_gradients_train_like_whole_batches),
        cmocka_unit_test(bad_input_stops_before_any_training),
        cmocka_unit_test(every_command_has_help),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
