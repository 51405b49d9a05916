/* Every --set takes effect, or is refused. */
#include <string.h>

#include "base/files.h"
#include "projects.h"

static void assert_no_effect(ran result, const char *change)
{
    assert_contains(assert_exit(result, 2).err, format("--set %s: this has no effect", change));
    assert_string_equal(result.out, "");
}

static void each_command_refuses_what_it_does_not_read(void **state)
{
    (void)state;
    static const char *const commands[] = {"eval", "predict", "audit", "report"};
    static const struct {
        const char *change, *read_by;
    } cases[] = {
        {"model.from=./nothing", ""},
        {"Train.Epochs=9", ""},
        {"train.seed=9", ""},
        {"optimizer.learning_rate=1", ""},
        {"penalty.plugin=mean", ""},
        {"selector.plugin=last", ""},
        {"sweep.train.epochs=9", ""},
        {"decoder.plugin=beam", ""},
        {"audit.after_run=true", ""},
        {"audit.seed=2", "audit"},
        {"metric.f1.plugin=f1", "eval"},
        {"reporter.text.digits=3", "report"},
        {"source.dir=.", ""},
        {"source.limit=5", "eval audit"},
        {"source.tokenise=false", "eval predict audit"},
        {"transform.mark-words.words=saw", "eval predict audit"},
        {"backend.threads=2", "eval predict audit"},
    };
    const char *out = run_project("saved", TABLE_PIPELINE);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        for (int k = 0; k < COUNT_OF(commands); k++) {
            const ran result = FEINT(commands[k], out, "--set", cases[i].change);
            if (strstr(cases[i].read_by, commands[k]))
                assert_exit(result, 0);
            else
                assert_no_effect(result, cases[i].change);
        }
    }
    assert_contains(assert_exit(FEINT("report", out, "--set", "reporter.text.rows=colour"), 2).err,
                    "colour");
    assert_no_effect(FEINT("eval", out, "--metric", "loss", "--set", "metric.f1.plugin=f1"),
                     "metric.f1.plugin=f1");
}

static void a_decoder_needs_a_metric_of_text(void **state)
{
    (void)state;
    assert_exit(FEINT("run", scratch_file("copy.ini", TINY_GENERATOR), "--out", "copy"), 0);
    assert_no_effect(FEINT("eval", "copy", "--set", "decoder.plugin=beam"), "decoder.plugin=beam");
    assert_exit(FEINT("eval", "copy", "--set", "decoder.plugin=beam", "--metric", "chrf"), 0);
    assert_no_effect(FEINT("eval", "copy", "--set", "model.dropout=0"), "model.dropout=0");
}

static void a_run_refuses_what_no_point_reads(void **state)
{
    (void)state;
    const char *path =
        scratch_file("idle.ini", TINY_CLASSIFIER "[penalty.off]\nplugin = max\nenabled = false\n");
    for (const char *const *change =
             ARGUMENTS("source.dir=.", "penalty.off.lambda=3", "decoder.plugin=beam");
         *change; change++)
        assert_no_effect(FEINT("run", path, "--set", *change), *change);
    assert_exit(
        FEINT("check", path, "--set", "penalty.off.lambda=3", "--set", "penalty.off.enabled=true"),
        0);
}

static void early_stopping_needs_a_metric_to_watch(void **state)
{
    (void)state;
    const char *path = scratch_file("blind.ini", TINY_CLASSIFIER "[selector]\nplugin = last\n");
    assert_contains(assert_exit(FEINT("check", path, "--set", "train.goal=90"), 2).err,
                    "needs train.monitor");
    assert_contains(assert_exit(FEINT("check", path, "--set", "train.patience=1"), 0).err,
                    "train.patience has no effect");
    assert_exit(FEINT("check", path, "--set", "train.goal=90", "--set", "train.monitor=accuracy"),
                0);
}

static void an_audit_is_stored_unless_it_says_why_not(void **state)
{
    (void)state;
    const char *out = run_project("kept", TABLE_PIPELINE),
               *stored = sweep_file(out, 0, "audit.json");
    assert_contains(assert_exit(FEINT("audit", out, "--set", "audit.seed=2"), 0).err,
                    "--set changes audit.seed, so this audit is not stored");
    assert_false(is_file(stored));
    assert_exit(FEINT("audit", out, "--set", "backend.threads=2"), 0);
    assert_string_equal(member_text(sweep_run(out, 0), "verdict"),
                        member_text(parse_json(file_text(stored)), "verdict"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_command_refuses_what_it_does_not_read),
        cmocka_unit_test(a_decoder_needs_a_metric_of_text),
        cmocka_unit_test(a_run_refuses_what_no_point_reads),
        cmocka_unit_test(early_stopping_needs_a_metric_to_watch),
        cmocka_unit_test(an_audit_is_stored_unless_it_says_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
