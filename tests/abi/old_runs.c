/* Runs that an earlier feint stored, by the script store_runs, still open, score and resume. */
#include <string.h>

#include "base/json.h"
#include "support/harness.h"

static const json_t *listed_run(const char *name, size_t index)
{
    const json_t *results = parse_json(file_text(scratch_path(format("%s/results.json", name))));
    return json_array_get(json_object_get(results, "runs"), index);
}

static const char *folder_of(const char *name, size_t index)
{
    return scratch_path(format("%s/%s", name, json_text_at(listed_run(name, index), "dir")));
}

static double test_score(const json_t *run, const char *key)
{
    const json_t *scores = json_object_get(json_object_get(run, "metrics"), "test");
    return json_number_or_nan(json_object_get(scores, key));
}

static void assert_scores_as_before(const char *name)
{
    const ran scored = assert_exit(FEINT("eval", folder_of(name, 0), "--json"), 0);
    const json_t *now = json_array_get(json_object_get(parse_json(scored.out), "runs"), 0);
    static const char *const keys[] = {"loss", "attention-ratio"};
    for (int i = 0; i < COUNT_OF(keys); i++)
        assert_close(test_score(now, keys[i]), test_score(listed_run(name, 0), keys[i]), 1e-3);
}

static void assert_resumes(const char *name)
{
    const char *pipeline = format(SOURCE_DIR "/tests/abi/stored/%s.ini", name);
    const char *work = assert_exit(FEINT("check", pipeline, "--out", name), 0).out;
    assert_contains(work, "done    seed=1");
    assert_contains(work, "resume  seed=2");

    /* The log has each epoch's seconds, which no new training would repeat. */
    const char *log = format("%s/log.jsonl", folder_of(name, 1)), *before = file_text(log);
    assert_exit(FEINT("run", pipeline, "--out", name), 0);
    assert_string_equal(json_text_at(listed_run(name, 1), "status"), "done");
    assert_contains(file_text(log), before);
    assert_true(strlen(file_text(log)) > strlen(before));
}

static void a_stored_sweep_still_works(void **state)
{
    const char *name = *state;
    assert_exit(run_program("cp",
                            ARGUMENTS("-R", format(SOURCE_DIR "/tests/abi/stored/%s", name), "."),
                            NULL),
                0);
    assert_exit(FEINT("report", name), 0);
    assert_scores_as_before(name);
    assert_resumes(name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_stored_sweep_still_works, "classifier"),
        cmocka_unit_test_prestate(a_stored_sweep_still_works, "generator"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
