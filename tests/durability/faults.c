/* Plugins that misbehave, and disks that fail. FAULT_STRIDE=1 tries every call with every fault. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "same_work.h"

#define WITH_UNRULY "[penalty.unruly]\nplugin = " UNRULY "\n"

static ran run_unruly(const char *deed, const char *path, const char *out)
{
    setenv("UNRULY", deed, 1);
    const ran result = FEINT("run", path, "--out", out);
    unsetenv("UNRULY");
    return result;
}

static void a_signal_saves_and_the_same_command_resumes(void **state)
{
    (void)state;
    /* With dropout and shuffling, at the end of an epoch and one step after it. */
    const char *path = scratch_file("stops.ini", TINY_GENERATOR WITH_UNRULY);
    assert_exit(FEINT("run", path, "--out", "unstopped"), 0);
    for (int step = 8; step <= 9; step++) {
        const char *out = format("stopped-%d", step);
        assert_exit(run_unruly(format("stop %d", step), path, out), 75);
        assert_string_equal(member_text(sweep_run(out, 0), "status"), "stopped");
        assert_contains(FEINT("check", path, "--out", out).out, "resume ");
        assert_contains(assert_exit(FEINT("run", path, "--out", out), 0).err,
                        format("after step %d", step));
        assert_same_work(out, "unstopped");
    }
}

static void a_plugin_fails_its_own_run_by_name(void **state)
{
    (void)state;
    const char *path =
        scratch_file("fails.ini", TINY_CLASSIFIER "checkpoint_every = 0\n" WITH_UNRULY
                                                  "[sweep]\npenalty.unruly.lambda = 1, 0\n");
    assert_exit(FEINT("run", path, "--out", "unfailed"), 0);
    static const struct {
        const char *deed, *reason;
    } cases[] = {{"crash 40", "the penalty plugin 'unruly' crashed (SIGSEGV)"},
                 {"exit 40", "the penalty plugin 'unruly' called exit()"},
                 {"nan 40", "not finite"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *out = format("failed-%d", i);
        assert_contains(assert_exit(run_unruly(cases[i].deed, path, out), 1).err, cases[i].reason);
        assert_contains(member_text(sweep_run(out, 0), "error"), cases[i].reason);
        assert_string_equal(member_text(sweep_run(out, 1), "status"), "done");
        assert_contains(assert_exit(FEINT("run", path, "--out", out), 0).err, "after step 39");
        assert_same_work(out, "unfailed");
    }
}

static ran run_faulty(const char *fault, long call, const char *path, const char *out)
{
    setenv("FAULT", fault, 1);
    setenv("FAULT_AT", format("%ld", call), 1);
    setenv("FAULT_COUNTER", scratch_file("calls", ""), 1);
    return run_program(BUILD_DIR "/feint-faulty",
                       ARGUMENTS("run", path, "--out", out, "--jobs", "1"), NULL);
}

static long calls_made(void)
{
    return (long)strlen(file_text(scratch_path("calls")));
}

static void no_failed_call_loses_anything(void **state)
{
    (void)state;
    enum { CHECKPOINTS = 6 };
    const char *path = scratch_file(
        "disk.ini", TINY_CLASSIFIER
        "checkpoint_every = 0\n[sweep]\ntrain.batch_size = 60\n[selector]\nplugin = last\n");
    assert_exit(run_faulty("error", 0, path, "sound"), 0);
    const long calls = calls_made();
    const long stride = number_from_environment("FAULT_STRIDE", 37);
    const char *const faults[] = {"full", "error", "kill"};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        for (long call = 1 + (11L * i) % stride; call <= calls; call += stride) {
            const char *out = format("%s-%ld", faults[i], call);
            const ran broken = run_faulty(faults[i], call, path, out);
            if (calls_made() < call) { /* a header that needs no padding saves a write */
                assert_in_range(calls_made(), calls - CHECKPOINTS, calls);
                break;
            }
            assert_int_not_equal(broken.status, 0);
            if (i == 0)
                assert_contains(assert_exit(broken, 1).err, "No space left");
            assert_exit(FEINT("run", path, "--out", out), 0);
            assert_same_work(out, "sound");
        }
    }
    print_message("%ld writes, syncs and renames; tried at a stride of %ld\n", calls, stride);
}

static void a_full_disk_stops_the_sweep(void **state)
{
    (void)state;
    const char *path = scratch_file("full.ini", TINY_CLASSIFIER
                                    "checkpoint_every = 0\n[sweep]\ntrain.seed = 1..3\n");
    const ran result = assert_exit(run_faulty("full", 200, path, "full"), 1);
    assert_contains(result.err, "the disk is full");
    assert_true(is_file(sweep_file("full", 0, "checkpoint.safetensors")));
    assert_false(is_folder(sweep_file("full", 1, "")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_saves_and_the_same_command_resumes),
        cmocka_unit_test(a_plugin_fails_its_own_run_by_name),
        cmocka_unit_test(no_failed_call_loses_anything),
        cmocka_unit_test(a_full_disk_stops_the_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
