/* A fault in one rank ends the run on all, and loses nothing. Of a batch of five, rank 0 has two
 * examples and rank 1 has three; that is how the unruly penalty picks its rank. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "launch_modes.h"

#define CHECKPOINT "checkpoint.safetensors"

/* Two runs of four steps, of which only the first has the unruly penalty. With its usual epsilon,
 * Adam would make full steps of gradients that are only rounding. */
static const char *unruly_sweep(void)
{
    return scratch_file("unruly.ini",
                        TINY_CLASSIFIER "checkpoint_every = 0\nmax_steps = 4\n"
                                        "[penalty.unruly]\nplugin = " UNRULY "\n"
                                        "[sweep]\ntrain.batch_size = 5\nsource.dev_size = 2\n"
                                        "optimizer.epsilon = 0.01\n"
                                        "source.test_size = 2\npenalty.unruly.lambda = 1, 0\n");
}

static const char *new_folder(void)
{
    static int serial;
    return format("out-%d", ++serial);
}

static ran run_unruly(const launch_mode *mode, const char *fault, const char *out,
                      const char *const *more)
{
    const ranks_command wanted = {mode, 2, unruly_sweep(), out, .more = more};
    setenv("UNRULY", fault, 1);
    const ran result = finish_program(start_ranks(wanted));
    unsetenv("UNRULY");
    return result;
}

/* On another number of ranks, it must end where an unbroken run does, up to rounding. */
static void assert_resumes(const launch_mode *mode, int rank_count, const char *out,
                           const char *step)
{
    const launch_mode *own = mode->on_emulated_gpus ? &own_gpu_ranks : &own_ranks;
    assert_contains(assert_exit(RUN_RANKS(own, rank_count, unruly_sweep(), out), 0).err,
                    format("after step %s", step));
    if (!is_folder(scratch_path("unbroken")))
        assert_exit(FEINT("run", unruly_sweep(), "--out", "unbroken"), 0);
    assert_true(weights_distance(out, 0, "unbroken", 0) < 1e-4);
}

static void a_failure_of_one_rank_fails_that_run_alone(void **state)
{
    const char *out = new_folder(), *reason = "rank 1: the penalty 'unruly' must give one number";
    const ran result = assert_exit(run_unruly(*state, "fail 3 3", out, NULL), 1);
    assert_int_equal(count_in(result.err, reason), 1);
    assert_string_equal(member_text(sweep_run(out, 0), "error"), reason);
    assert_string_equal(member_text(sweep_run(out, 1), "status"), "done");
    assert_resumes(*state, 1, out, "2");
}

/* Rank 0 has begun a sum that never ends. It then meets a gather, or else is blocked on its device,
 * where no status reaches it. If it waited for the timeout, the test would hang. */
static void a_failure_ends_the_sums_of_the_others(void **state)
{
    const char *out = NULL, *reason = "rank 1: the penalty 'unruly' must give one number";
    for (const char *const *fault = ARGUMENTS("fail 3 3", "fail-and-strand 3 3"); *fault; fault++) {
        out = new_folder();
        assert_exit(run_unruly(*state, *fault, out, ARGUMENTS("--set", "collective.timeout=1e6")),
                    1);
        assert_string_equal(member_text(sweep_run(out, 0), "error"), reason);
        assert_string_equal(member_text(sweep_run(out, 1), "status"), "done");
    }
    assert_resumes(*state, 3, out, "2");
}

/* Only the first run, in which rank 1 fails at its third step. */
static started start_hanging(const char *path, const char *function, const char *timeout)
{
    setenv("UNRULY", "fail-and-strand 3 3", 1);
    setenv("EMULATED_HANG", function, 1);
    const started child = start_ranks(
        (ranks_command){&own_gpu_ranks, 2, path, new_folder(),
                        .more = ARGUMENTS("--set", timeout, "--only", "penalty.unruly.lambda=1")});
    unsetenv("EMULATED_HANG");
    unsetenv("UNRULY");
    return child;
}

static void a_hung_abort_or_watchdog_meets_a_deadline(void **state)
{
    (void)state;
    if (!is_file(BUILD_DIR "/emulated/collective.nccl.so"))
        skip_because("this build has no emulated NCCL");
    const char *path = unruly_sweep();
    const started in_abort = start_hanging(path, "ncclCommAbort", "collective.timeout=1e6"),
                  in_watchdog = start_hanging(path, "cudaEventQuery", "collective.timeout=2");
    assert_contains(assert_exit(finish_program(in_abort), 1).err, "hung");
    assert_contains(assert_exit(finish_program(in_watchdog), 1).err, "hung");
}

static void a_dead_rank_ends_the_others(void **state)
{
    const launch_mode *mode = *state;
    static const struct {
        const char *fault, *told, *told_by_mpirun;
    } cases[] = {
        {"crash 3 2", "the penalty plugin 'unruly' crashed", "the penalty plugin 'unruly' crashed"},
        {"kill 3 3", "ended by signal 9", "rank 1"},
        {"vanish 3 3", "ended with status 0", "rank 1"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *out = new_folder();
        const ran result = run_unruly(mode, cases[i].fault, out, NULL);
        assert_int_not_equal(result.status, 0);
        assert_contains(result.err, mode->by_mpirun ? cases[i].told_by_mpirun : cases[i].told);
        assert_resumes(mode, 1, out, ""); /* it may have died while rank 0 saved step 2 */
    }
}

static void a_silent_rank_is_given_up(void **state)
{
    const char *out = new_folder();
    const ran result =
        run_unruly(*state, "stall 3 3", out,
                   ARGUMENTS("--set", "collective.plugin=mpi", "--set", "collective.timeout=2"));
    assert_contains(assert_exit(result, 1).err, "has not answered for 2 s");
    assert_resumes(*state, 1, out, "2");
}

static void a_signal_to_one_rank_saves_for_another_width(void **state)
{
    const char *out = new_folder();
    assert_contains(assert_exit(run_unruly(*state, "stop 3 3", out, NULL), 75).err, "resumes");
    assert_resumes(*state, 3, out, "3");
}

static void a_signal_to_the_command_saves(void **state)
{
    const launch_mode *mode = *state;
    const char *path =
        scratch_file("endless.ini", TINY_CLASSIFIER "[sweep]\ntrain.epochs = 1000000\n");
    const char *out = new_folder();
    const started child =
        start_ranks((ranks_command){.mode = mode, .rank_count = 2, .path = path, .out = out});
    const double deadline = seconds_now() + 60;
    while (seconds_now() < deadline && !(has_file(scratch_path(out), "results.json") &&
                                         is_file(sweep_file(out, 0, "log.jsonl"))))
        usleep(10000);
    kill(child.pid, mode->by_mpirun ? SIGUSR1 : SIGTERM); /* on SIGTERM, mpirun itself gives up */
    assert_contains(assert_exit(finish_program(child), 75).err, "resumes");
    assert_true(is_file(sweep_file(out, 0, CHECKPOINT)));
}

static void a_full_disk_on_rank_0_ends_all(void **state)
{
    const char *path = scratch_file("full.ini", TINY_CLASSIFIER "checkpoint_every = 0\n");
    const char *out = new_folder();
    setenv("FAULT", "full", 1);
    setenv("FAULT_AT", "200", 1);
    setenv("FAULT_COUNTER", scratch_file("calls", ""), 1);
    const ran result = RUN_RANKS(*state, 2, path, out, .program = BUILD_DIR "/feint-faulty");
    assert_contains(assert_exit(result, 1).err, "the disk is full");
    assert_contains(assert_exit(FEINT("run", path, "--out", out), 0).err, "resuming");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(own_ranks, a_failure_of_one_rank_fails_that_run_alone),
        TEST_WITH(mpi_ranks, a_failure_of_one_rank_fails_that_run_alone),
        TEST_WITH(own_gpu_ranks, a_failure_ends_the_sums_of_the_others),
        TEST_WITH(mpi_gpu_ranks, a_failure_ends_the_sums_of_the_others),
        cmocka_unit_test(a_hung_abort_or_watchdog_meets_a_deadline),
        TEST_WITH(own_ranks, a_dead_rank_ends_the_others),
        TEST_WITH(mpi_ranks, a_dead_rank_ends_the_others),
        TEST_WITH(mpi_ranks, a_silent_rank_is_given_up),
        TEST_WITH(own_ranks, a_signal_to_one_rank_saves_for_another_width),
        TEST_WITH(mpi_ranks, a_signal_to_one_rank_saves_for_another_width),
        TEST_WITH(own_ranks, a_signal_to_the_command_saves),
        TEST_WITH(mpi_ranks, a_signal_to_the_command_saves),
        TEST_WITH(own_ranks, a_full_disk_on_rank_0_ends_all),
        TEST_WITH(mpi_ranks, a_full_disk_on_rank_0_ends_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
