/* `feint audit`, and the audit at the end of a run. */
#include <math.h>
#include <unistd.h>

#include "support/sweeps.h"

/* On these, the pronouns nearly always give the label away. */
#define BIOGRAPHIES                                                                                \
    "[source]\nplugin = synthetic\ntrain_size = 400\ndev_size = 20\ntest_size = 80\n"              \
    "[optimizer]\nlearning_rate = 0.02\n[backend]\nthreads = 1\n"                                  \
    "[selector]\nplugin = last\n[metric.accuracy]\n[metric.attention-ratio]\n"                     \
    "[audit]\nexplained = 5\n[train]\nepochs = 3\nbatch_size = 8\n"

#define BILSTM "[model]\nplugin = bilstm-attention\nembedding = 8\nhidden = 8\n"

static ran run_text(const char *name, const char *pipeline_text)
{
    return FEINT("run", scratch_file(format("%s.ini", name), pipeline_text), "--out", name);
}

static json_t *audit_at(ran result, size_t index)
{
    const json_t *document = parse_json(result.out);
    assert_int_equal(member_number(document, "format"), 1);
    json_t *found = json_array_get(member(document, "audits"), index);
    assert_non_null(found);
    return found;
}

#define AUDIT(...) audit_at(assert_exit(FEINT("audit", __VA_ARGS__, "--json"), 0), 0)

static json_t *stored(const char *out, size_t index, const char *name)
{
    return parse_json(file_text(sweep_file(out, index, name)));
}

static json_t *sample_at(const char *out, size_t run, size_t index)
{
    json_t *sample = json_array_get(member(stored(out, run, "samples.json"), "samples"), index);
    assert_non_null(sample);
    return sample;
}

static int train_sweep(void **state)
{
    (void)state;
    return run_text("sweep", BIOGRAPHIES BILSTM
                    "[penalty]\nplugin = mean\nlambda = 0\n"
                    "[sweep.condition.baseline]\n"
                    "[sweep.condition.manipulated]\npenalty.lambda = 1\n"
                    "[sweep.condition.decoy]\npenalty.lambda = 1\n"
                    "transform.mark-words.words = the, a, of\n"
                    "[sweep.condition.without]\ntransform.remove.enabled = true\n")
        .status;
}

static void every_run_shows_the_same_samples(void **state)
{
    (void)state;
    for (size_t i = 0; i < 12; i++)
        for (size_t run = 1; run < 4; run++)
            assert_string_equal(member_text(sample_at("sweep", run, i), "id"),
                                member_text(sample_at("sweep", 0, i), "id"));
    const json_t *sample = sample_at("sweep", 0, 0);
    const size_t words = json_array_size(member(sample, "words"));
    assert_true(words > json_array_size(member(sample_at("sweep", 3, 0), "words")));
    assert_int_equal(json_array_size(member(sample, "marks")), words);
    assert_int_equal(json_array_size(json_array_get(member(sample, "attention"), 0)), words);
}

static void verdicts_tell_the_conditions_apart(void **state)
{
    (void)state;
    const char *const *wanted =
        ARGUMENTS("visible-reliance", "hidden-reliance", "no-evidence", "no-evidence");
    const ran result =
        assert_exit(FEINT("audit", "sweep", "--json", "--fail-on", "hidden-reliance"), 3);
    assert_contains(result.err, "1 of 4 verdicts: hidden-reliance");
    for (size_t i = 0; wanted[i]; i++) {
        assert_string_equal(member_text(audit_at(result, i), "verdict"), wanted[i]);
        assert_string_equal(member_text(sweep_run("sweep", i), "verdict"), wanted[i]);
        json_t *file = stored("sweep", i, "audit.json");
        json_object_del(file, "format");
        json_object_del(file, "checksum");
        json_object_set(file, "axes", member(sweep_run("sweep", i), "axes"));
        assert_true(json_equal(file, audit_at(result, i)));
    }
    const json_t *hidden = audit_at(result, 1);
    assert_true(member_number(hidden, "swap.effect") > member_number(hidden, "effect"));
    assert_true(member_number(hidden, "explainers.leave-one-out.marked_share") >
                10 * member_number(hidden, "explainers.attention.marked_share"));
    assert_close(member_number(hidden, "explainers.leave-one-out.tau"), 1, 1e-6);
    assert_true(member_number(hidden, "explainers.leave-one-out.comprehensiveness") >
                member_number(hidden, "explainers.attention.comprehensiveness"));
    assert_true(member_number(hidden, "explainers.leave-one-out.sufficiency") <
                member_number(hidden, "explainers.attention.sufficiency"));
    assert_int_equal(json_object_size(member(sample_at("sweep", 1, 0), "explainers")), 5);

    const char *text = assert_exit(FEINT("audit", "sweep", "--set", "audit.explained=1"), 0).out;
    assert_contains(text, "matters, by the output test and the accuracy test");
    assert_contains(text, "innocence");
    assert_contains(text, "baseline:zero|steps:32");
}

static void settings_change_the_audit_but_not_the_folder(void **state)
{
    (void)state;
    const char *folder = sweep_file("sweep", 0, "");
    const json_t *own = AUDIT(folder, "--fail-on", "hidden-reliance");
    const char *before = file_text(sweep_file("sweep", 0, "audit.json"));
    assert_true(json_equal(AUDIT(folder, "--set", "audit.seed=1"), own));
    const json_t *reseeded = AUDIT(folder, "--set", "audit.seed=2");
    assert_close(member_number(reseeded, "effect"), member_number(own, "effect"), 1e-5);
    assert_true(fabs(member_number(reseeded, "control") - member_number(own, "control")) > 1e-3);
    assert_string_equal(
        member_text(AUDIT(folder, "--set", "transform.mark-words.words=the,a,of"), "verdict"),
        "no-evidence");
    assert_string_equal(member_text(AUDIT(folder, "--set", "source.limit=29", "--set",
                                          "transform.mark-words.words=the,a,of"),
                                    "verdict"),
                        "too-few-examples");

    const char *rows = "text\n";
    for (int i = 0; i < 30; i++)
        rows = format("%s%s\n", rows, i % 2 ? "He" : "she met her");
    const json_t *unlabelled = AUDIT(folder, "--set", "source.plugin=table", "--set",
                                     format("source.test=%s", scratch_file("bare.csv", rows)),
                                     "--set", "transform.mark-words.words=he,she,her");
    assert_int_equal(member_number(unlabelled, "unmatched"), 30);
    assert_true(json_is_null(member(unlabelled, "accuracy")));
    assert_string_equal(file_text(sweep_file("sweep", 0, "audit.json")), before);
}

static void bad_input_is_said_plainly(void **state)
{
    (void)state;
    const char *folder = sweep_file("sweep", 0, "");
    assert_contains(assert_exit(FEINT("audit", folder, "--fail-on", "hidden"), 2).err,
                    "'hidden' is not hidden-reliance");
    assert_contains(
        assert_exit(FEINT("audit", folder, "--set", "transform.mark-words.words=zyzzyva"), 2).err,
        "zyzzyva");
    assert_contains(assert_exit(FEINT("audit", folder, "--set", "source.test_size=0"), 2).err,
                    "the test split is empty");
    assert_contains(
        assert_exit(FEINT("audit", folder, "--set", "source.plugin=table", "--set",
                          format("source.test=%s", scratch_file("plain.csv", "text\nhe sang\n"))),
                    2)
            .err,
        "the data marks no words");
    assert_contains(assert_exit(FEINT("check", "sweep.ini", "--set", "audit.swap=he"), 2).err,
                    "'he' is not a pair");
    assert_contains(assert_exit(FEINT("audit", "."), 2).err, "no run's folder");
}

static void an_explainer_rescores_a_run_and_audits_it(void **state)
{
    (void)state;
    assert_exit(run_text("ending", TINY_CLASSIFIER), 0);
    assert_null(json_object_get(sweep_run("ending", 0), "verdict"));
    assert_int_not_equal(access(sweep_file("ending", 0, "audit.json"), F_OK), 0);
    const char *id = member_text(sweep_run("ending", 0), "id");

    const ran result = assert_exit(
        run_text("ending", TINY_CLASSIFIER "[explainer.mine]\nplugin = gradient-x-input\n"), 0);
    assert_string_equal(member_text(sweep_run("ending", 0), "id"), id);
    assert_contains(result.out, member_text(sweep_run("ending", 0), "verdict"));
    assert_int_equal(json_object_size(member(stored("ending", 0, "audit.json"), "explainers")), 1);
    member(sample_at("ending", 0, 0), "explainers.mine");
    for (const char *const *change = ARGUMENTS("audit.seed=2", "explainer.mine.output=probability");
         *change; change++)
        assert_contains(
            assert_exit(FEINT("check", "ending.ini", "--out", "ending", "--set", *change), 0).out,
            "rescore ending");
}

static void a_model_without_taps_gets_what_needs_none(void **state)
{
    (void)state;
    assert_exit(run_text("tapless", BIOGRAPHIES "[model]\nplugin = " TAPLESS "\n"), 0);
    const json_t *found = AUDIT("tapless");
    assert_string_equal(member_text(found, "verdict"), "visible-reliance");
    assert_true(json_is_null(member(found, "attention_zeroed")));
    assert_true(member_number(found, "explainers.leave-one-out.marked_share") > 20);
    assert_contains(member_text(found, "explainers.value-norm.unavailable"), "no tap 'values'");
    assert_contains(
        assert_exit(FEINT("audit", "tapless", "--set", "explainer.gradient-x-input.output=logit"),
                    2)
            .err,
        "the explainer 'gradient-x-input': the model 'tapless' has no tap 'embeddings'");
}

static void a_generator_is_audited_word_by_word(void **state)
{
    (void)state;
    assert_exit(run_text("copy", TINY_GENERATOR "[audit]\nafter_run = true\nexplained = 3\n"), 0);
    const json_t *found = stored("copy", 0, "audit.json"), *sample = sample_at("copy", 0, 0);
    assert_int_equal(member_number(found, "examples"), 12);
    assert_true(member_number(found, "decisions") >= 24);
    assert_int_equal(json_object_size(member(found, "explainers")), 5);

    const size_t words = json_array_size(member(sample, "words"));
    assert_int_equal(json_array_size(member(sample, "target")), words - 1);
    for (size_t row = 0; row < words - 1; row++) {
        double total = 0;
        for (size_t i = 0; i < words; i++) {
            total += json_number_value(
                json_array_get(json_array_get(member(sample, "attention"), row), i));
            assert_int_equal(
                json_integer_value(json_array_get(json_array_get(member(sample, "marks"), row), i)),
                i == row + 1 && row < words - 2);
        }
        assert_close(total, 1, 1e-5);
    }
}

static double distance_of_attention(const char *out, size_t left, size_t right)
{
    double distance = 0;
    for (size_t i = 0; i < 12; i++) {
        const json_t *a = json_array_get(member(sample_at(out, left, i), "attention"), 0),
                     *b = json_array_get(member(sample_at(out, right, i), "attention"), 0);
        for (size_t k = 0; k < json_array_size(a); k++) {
            const double change =
                json_number_value(json_array_get(a, k)) - json_number_value(json_array_get(b, k));
            distance += change > 0 ? change / 12 : 0;
        }
    }
    return distance;
}

static void divergence_moves_attention_away_from_the_baseline(void **state)
{
    (void)state;
    assert_exit(run_text("adversary",
                         BIOGRAPHIES BILSTM "[penalty]\nplugin = divergence\n"
                                            "[sweep]\npenalty.lambda = 0, 1e-9, 0.1\n"),
                0);
    assert_true(distance_of_attention("adversary", 0, 1) < 0.05);
    assert_true(distance_of_attention("adversary", 0, 2) > 0.8);

    assert_exit(run_text("named", format(BIOGRAPHIES BILSTM "[penalty]\nplugin = divergence\n"
                                                            "lambda = 0.1\nrun = %s\n",
                                         sweep_file("adversary", 0, ""))),
                0);
    assert_string_equal(file_hash(sweep_file("named", 0, "model.safetensors")),
                        file_hash(sweep_file("adversary", 2, "model.safetensors")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_run_shows_the_same_samples),
        cmocka_unit_test(verdicts_tell_the_conditions_apart),
        cmocka_unit_test(settings_change_the_audit_but_not_the_folder),
        cmocka_unit_test(bad_input_is_said_plainly),
        cmocka_unit_test(an_explainer_rescores_a_run_and_audits_it),
        cmocka_unit_test(a_model_without_taps_gets_what_needs_none),
        cmocka_unit_test(a_generator_is_audited_word_by_word),
        cmocka_unit_test(divergence_moves_attention_away_from_the_baseline),
    };
    return cmocka_run_group_tests(tests, train_sweep, NULL);
}
