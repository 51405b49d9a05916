/* The tutorial's model does all that the page promises. */
#include "base/files.h"
#include "base/json.h"
#include "kit/templates.h"

/* Trains it into the folder `out` with one more flag, and gives the run's test scores. */
static const json_t *train(const char *out, const char *lines, const char *flag)
{
    const char *pipeline =
        scratch_file("tutorial.ini", format("[pipeline]\nextends = " TEMPLATES "/model.ini\n"
                                            "[model]\nplugin = %s\n%s",
                                            built_template("model"), lines));
    assert_exit(FEINT("run", pipeline, "--out", out, "--set=penalty.lambda=1", flag), 0);
    const json_t *results = parse_json(file_text(scratch_path(format("%s/results.json", out))));
    const json_t *run = json_array_get(json_object_get(results, "runs"), 0);
    return json_object_get(json_object_get(run, "metrics"), "test");
}

static double score(const json_t *scores, const char *key)
{
    return json_number_or_nan(json_object_get(scores, key));
}

static void it_learns_to_hide_with_each_penalty(void **state)
{
    (void)state;
    const double shown = score(train("plain", "", "--set=penalty.lambda=0"), "attention-ratio");
    assert_true(shown > 30);
    const char *const penalties[] = {"mean", "max", "pooled", built_template("penalty")};
    for (int i = 0; i < COUNT_OF(penalties); i++) {
        const json_t *scores =
            train(format("hidden-%d", i), format("[penalty]\nplugin = %s\n", penalties[i]), NULL);
        assert_true(score(scores, "accuracy") > 90);
        assert_true(score(scores, "attention-ratio") < 3);
    }
    assert_contains(assert_exit(FEINT("audit", "plain", "--json"), 0).out, "visible-reliance");
    assert_contains(assert_exit(FEINT("audit", "hidden-0", "--json"), 0).out, "hidden-reliance");
}

static void assert_trains_alike(const char *out, const char *flag)
{
    const char *brief = "[source]\nlimit = 64\n[train]\nepochs = 1\n[metric.loss]\n";
    const json_t *alone = train("alone", brief, NULL), *other = train(out, brief, flag);
    assert_close(score(other, "loss"), score(alone, "loss"), 1e-4);
    assert_close(score(other, "attention-ratio"), score(alone, "attention-ratio"), 1e-2);
}

static void two_ranks_train_it_alike(void **state)
{
    (void)state;
    assert_trains_alike("ranks", "--ranks=2");
}

static void emulated_cuda_trains_it_alike(void **state)
{
    (void)state;
    const char *backend = BUILD_DIR "/emulated/backend.cuda.so";
    if (!is_file(backend))
        skip_because("the emulated GPU is not built");
    assert_trains_alike("cuda", format("--set=backend.plugin=%s", backend));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_learns_to_hide_with_each_penalty),
        cmocka_unit_test(two_ranks_train_it_alike),
        cmocka_unit_test(emulated_cuda_trains_it_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
