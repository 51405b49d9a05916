/* A release's frozen plugins, built against its headers into the folder OLD, work on today's host.
 * RMS_MODEL is a model of today's, with an operation that the old back ends lack. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "data/transform.h"
#include "support/operation_cases.h"
#include "support/sweeps.h"

#define TRAINING                                                                                   \
    "[optimizer]\nlearning_rate = 0.02\n[metric.loss]\n[metric.accuracy]\n"                        \
    "[selector]\nplugin = last\n[train]\nepochs = 4\nbatch_size = 8\n"
#define BIOGRAPHIES                                                                                \
    "[source]\nplugin = synthetic\ntrain_size = 160\ndev_size = 16\ntest_size = 40\n" TRAINING
#define COPYING                                                                                    \
    "[source]\nplugin = synthetic\ntask = copy\nsymbols = 4\nmax_length = 3\ntrain_size = 160\n"   \
    "dev_size = 16\ntest_size = 40\n" TRAINING

#define REFERENCE "plugin = cpu\nkernels = reference"

static ran train(const char *out, const char *task, const char *model, const char *backend,
                 const char *ranks)
{
    const char *text = format("%s[model]\nplugin = %s\n[backend]\n%s\n", task, model, backend);
    const char *path = scratch_file(format("%s.ini", out), text);
    return assert_exit(FEINT("run", path, "--out", out, "--ranks", ranks), 0);
}

static double test_score(const char *out, const char *metric)
{
    return member_number(sweep_run(out, 0), format("metrics.test.%s", metric));
}

static void assert_same_loss(const char *out, const char *other)
{
    assert_close(test_score(out, "loss"), test_score(other, "loss"),
                 1e-2 * test_score(other, "loss"));
}

static void they_pass_their_checks(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(OLD "/*.so", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, PLUGIN_COUNT);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        const bool needs_a_run = strstr(path, "/backend.so") || strstr(path, "/collective.so");
        assert_contains(assert_exit(FEINT("plugins", "check", path), 0).out,
                        needs_a_run ? " 0 failed" : " 0 failed, 0 skipped");
    }
    globfree(&found);
}

static void an_old_transform_keeps_texts_and_columns(void **state)
{
    (void)state;
    stage *transform = open_stage("transform", OLD "/transform.so", NULL);
    dataset *data = dataset_new();
    for (int i = 0; i < 2; i++) {
        const feint_example example = {.size = sizeof example,
                                       .words = ARGUMENTS("Yes", "!"),
                                       .word_count = 2,
                                       .text = i ? "Yes!" : NULL,
                                       .column_names = ARGUMENTS("sex"),
                                       .column_values = ARGUMENTS(i ? "f" : "m"),
                                       .column_count = 1};
        assert_ok(dataset_add(data, FEINT_TEST, &example));
    }
    assert_ok(data_transform(transform, 0, &data));
    assert_string_equal(dataset_get(data, FEINT_TEST, 0)->text, "Yes !");
    const feint_example *second = dataset_get(data, FEINT_TEST, 1);
    assert_string_equal(second->text, "Yes!");
    assert_int_equal(second->column_count, 1);
    assert_string_equal(second->column_values[0], "f");
    dataset_free(data);
}

static void they_make_up_a_pipeline(void **state)
{
    (void)state;
    const char *pipeline = scratch_file("old.ini", "[source]\nplugin = my-source\nexamples = 100\n"
                                                   "[transform.my-transform]\n"
                                                   "[model]\nplugin = my-model\n"
                                                   "[penalty]\nplugin = my-penalty\n"
                                                   "[optimizer]\nplugin = my-optimizer\n"
                                                   "[selector]\nplugin = my-selector\n"
                                                   "[metric.my-metric]\n"
                                                   "[explainer.my-explainer]\n"
                                                   "[reporter.my-reporter]\n"
                                                   "[train]\nepochs = 2\n");
    assert_contains(assert_exit(FEINT("run", pipeline), 0).out, "  - my-metric: ");
    assert_contains(assert_exit(FEINT("audit", "runs/old"), 0).out, "my-explainer");
}

static json_t *predict(const char *out, const char *line)
{
    const char *const *arguments = ARGUMENTS("predict", sweep_file(out, 0, ""));
    return parse_json(assert_exit(run_program(BUILD_DIR "/feint", arguments, line), 0).out);
}

static void the_generator_learns_to_copy_with_the_old_decoder(void **state)
{
    (void)state;
    train("copy", COPYING "[decoder]\nplugin = my-decoder\n[metric.chrf]\n", "old-generator",
          "plugin = old-host", "1");
    assert_true(test_score("copy", "accuracy") > 90);
    assert_string_equal(member_text(predict("copy", "3 1\n"), "prediction"), "3 1");
    assert_exit(FEINT("audit", "copy"), 0);
}

static void the_tokenizer_cuts_words_for_its_model(void **state)
{
    (void)state;
    train("letters", BIOGRAPHIES, "old-letters", "plugin = old-device", "1");
    assert_true(test_score("letters", "accuracy") > 80);
    assert_true(json_equal(member(predict("letters", "she studies\n"), "tokens"),
                           parse_json("[\"^\", \"s\", \"h\", \"e\", \"s\", \"t\", \"u\"]")));
    assert_exit(FEINT("audit", "letters"), 0);
}

/* The old back ends name the old collective as theirs. */
static void the_collective_joins_two_ranks(void **state)
{
    (void)state;
    train("one-rank", BIOGRAPHIES, "my-model", "plugin = old-host", "1");
    train("two-ranks", BIOGRAPHIES, "my-model", "plugin = old-host", "2");
    assert_same_loss("two-ranks", "one-rank");
    assert_int_equal(json_array_size(member(sweep_run("two-ranks", 0), "warnings")), 0);
    const json_t *record = parse_json(file_text(sweep_file("two-ranks", 0, "run.json")));
    assert_close(member_number(record, "made_by.ranks"), 2, 0);
}

static void a_new_operation_falls_back_with_one_warning(void **state)
{
    (void)state;
    assert_null(strstr(train("rms", BIOGRAPHIES, RMS_MODEL, REFERENCE, "1").err, "lacks"));
    assert_true(test_score("rms", "accuracy") > 80);

    static const char *const backends[] = {"old-host", "old-device"};
    for (int i = 0; i < COUNT_OF(backends); i++) {
        const char *name = backends[i];
        const char *said =
            train(name, BIOGRAPHIES, RMS_MODEL, format("plugin = %s", name), "1").err;
        const char *warning = format("the back end '%s' lacks the operation rms-norm/1", name);
        assert_contains(said, warning);
        assert_null(strstr(strstr(said, warning) + 1, warning));
        const json_t *stored = member(sweep_run(name, 0), "warnings");
        assert_int_equal(json_array_size(stored), 1);
        assert_contains(json_string_value(json_array_get(stored, 0)), warning);
        assert_same_loss(name, "rms");
    }
    assert_string_equal(file_hash(sweep_file("old-host", 0, "model.safetensors")),
                        file_hash(sweep_file("rms", 0, "model.safetensors")));
}

/* Between them, these models have strides, integer results and gradients that share memory. */
static void every_operation_of_the_tape_can_fall_back(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {BIOGRAPHIES, "my-model\nwidth = 8"},
        {BIOGRAPHIES, "bilstm-attention\nembedding = 4\nhidden = 4"},
        {COPYING, "seq2seq\nsource_embedding = 4\ntarget_embedding = 4\nencoder_hidden = 4\n"
                  "decoder_hidden = 4"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *full = format("full-%d", i), *bare = format("bare-%d", i);
        train(full, cases[i][0], cases[i][1], "plugin = old-device", "1");
        assert_contains(
            train(bare, cases[i][0], cases[i][1], "plugin = old-device\nonly_adam = true", "1").err,
            "lacks the operation matmul/1");
        assert_same_loss(bare, full);
    }
}

static void the_back_ends_conform(void **state)
{
    (void)state;
    const conformance demands = {.skip_large = true, .is_older = true};
    assert_backend_conforms(start_backend(OLD "/backend.so:old-host", NULL, 1), demands);
    assert_backend_conforms(start_backend(OLD "/backend.so:old-device", NULL, 1), demands);
}

int main(void)
{
    setenv("FEINT_PLUGIN_PATH", OLD, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_pass_their_checks),
        cmocka_unit_test(an_old_transform_keeps_texts_and_columns),
        cmocka_unit_test(they_make_up_a_pipeline),
        cmocka_unit_test(the_generator_learns_to_copy_with_the_old_decoder),
        cmocka_unit_test(the_tokenizer_cuts_words_for_its_model),
        cmocka_unit_test(the_collective_joins_two_ranks),
        cmocka_unit_test(a_new_operation_falls_back_with_one_warning),
        cmocka_unit_test(every_operation_of_the_tape_can_fall_back),
        cmocka_unit_test(the_back_ends_conform),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
