/* Signals at random moments, and two commands at once. KILLS=200 makes it a long test. */
#include <feint/random.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "oracle/stored.h"
#include "same_work.h"

#define OFTEN "checkpoint_every = 0.002\n"
#define SWEEP                                                                                      \
    TINY_CLASSIFIER OFTEN "[selector]\nplugin = least-attention\n[sweep]\ntrain.seed = "           \
                          "1..2\npenalty.lambda = 0, 1\n"

/* Its vocabulary is w0, w1 and so on. */
static const char *bert_pipeline(void)
{
    const char *rows = "text,label\n";
    for (uint64_t i = 0; i < 60; i++)
        rows = format("%sw%d w%d w%d,%d\n", rows, 5 + (int)feint_random_below(1, i, 6),
                      5 + (int)(i % 2), 5 + (int)feint_random_below(2, i, 6), (int)(i % 2));
    return format("[source]\nplugin = table\ntrain = %s\n[transform.mark-words]\nwords = w5\n"
                  "[model]\nplugin = bert\nfrom = %s\nrestrict = true\nnew_head = true\n"
                  "[penalty]\nplugin = max\n[selector]\nplugin = "
                  "last\n[metric.loss]\n[backend]\nthreads = 1\n"
                  "[train]\nepochs = 4\nbatch_size = 4\n" OFTEN,
                  scratch_file("rows.csv", rows), own_folder(OWN_CASE("bert"), (departure){0}));
}

static started start_run(const char *path, const char *out)
{
    return start_program(BUILD_DIR "/feint", ARGUMENTS("run", path, "--out", out), NULL);
}

/* Kills and resumes until `kills` have hit a running command. */
static void kill_repeatedly(const char *name, const char *pipeline_text, long kills)
{
    const char *path = scratch_file(format("%s.ini", name), pipeline_text);
    const double began = seconds_now();
    assert_exit(FEINT("run", path, "--out", name), 0);
    const double seconds = seconds_now() - began;

    uint64_t draws = 0;
    for (int round = 0; kills > 0; round++) {
        const char *out = format("%s-%d", name, round);
        for (int status = 1; status != 0;) {
            const started child = start_run(path, out);
            if (kills > 0) {
                usleep(
                    (useconds_t)(1e6 * seconds * feint_random_uniform(hash_text(name), draws++)));
                kill(child.pid, SIGKILL);
            }
            const ran result = finish_program(child);
            status = result.status;
            if (status != 0)
                assert_exit(result, 128 + SIGKILL);
            kills -= status != 0;
        }
        assert_same_work(out, name);
    }
}

static void killed_work_ends_with_the_same_bits(void **state)
{
    (void)state;
    enum { PIPELINES = 5 };
    const long total = number_from_environment("KILLS", 15);
    const long kills = MAX(1, (total + PIPELINES - 1) / PIPELINES); /* of each pipeline */
    kill_repeatedly("embedding", TINY_CLASSIFIER OFTEN, kills);
    kill_repeatedly("bilstm", TINY_CLASSIFIER OFTEN "[sweep]\nmodel.plugin = bilstm-attention\n",
                    kills);
    kill_repeatedly("seq2seq", TINY_GENERATOR OFTEN, kills);
    kill_repeatedly("bert", bert_pipeline(), kills);
    kill_repeatedly("sweep", SWEEP, kills);
}

static void each_stop_signal_saves(void **state)
{
    (void)state;
    const char *path =
        scratch_file("endless.ini", TINY_CLASSIFIER "[sweep]\ntrain.epochs = 1000000\n");
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGUSR1, 0}; *number; number++) {
        const char *out = format("signal-%d", *number);
        const started child = start_run(path, out);
        const double deadline = seconds_now() + 60;
        while (seconds_now() < deadline && !(has_file(scratch_path(out), "results.json") &&
                                             is_file(sweep_file(out, 0, "log.jsonl"))))
            usleep(10000);
        kill(child.pid, *number);
        assert_contains(assert_exit(finish_program(child), 75).err, "resumes");
        assert_true(is_file(sweep_file(out, 0, "checkpoint.safetensors")));
    }
}

static void two_commands_share_a_folder(void **state)
{
    (void)state;
    const char *path = scratch_file("shared.ini", SWEEP);
    assert_exit(FEINT("run", path, "--out", "alone"), 0);
    const started first = start_run(path, "shared"), second = start_run(path, "shared");
    const ran results[] = {assert_exit(finish_program(first), 0),
                           assert_exit(finish_program(second), 0)};
    assert_string_equal(results[0].out, results[1].out);
    assert_same_work("shared", "alone");

    int done = 0;
    for (const char *at = format("%s%s", results[0].err, results[1].err);
         (at = strstr(at, ": done in")); at++)
        done++;
    assert_int_equal(done, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(killed_work_ends_with_the_same_bits),
        cmocka_unit_test(each_stop_signal_saves),
        cmocka_unit_test(two_commands_share_a_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
