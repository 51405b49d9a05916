/* What a cluster tells a process: Slurm's variables, cgroups and OpenMP's settings. The script
 * `slurm` beside this file asks a real Slurm. */
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/machine.h"
#include "launch_modes.h"

static const char program[] = BUILD_DIR "/feint";

/* As `srun -n4` sets them for its first task. */
#define SLURM_STEP "SLURM_NTASKS=4", "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"

static const char *two_runs(void)
{
    return scratch_file("two.ini", TINY_CLASSIFIER "max_steps = 1\n[sweep]\ntrain.seed = 1, 2\n"
                                                   "backend.threads = 0\n");
}

/* `feint run`, after the words of a command that starts it. */
#define RUN_THROUGH(starter, out, ...)                                                             \
    run_program(starter, ARGUMENTS(__VA_ARGS__, program, "run", two_runs(), "--out", out), NULL)

static double made_with(const char *out, const char *what)
{
    return member_number(parse_json(file_text(sweep_file(out, 0, "run.json"))),
                         format("made_by.%s", what));
}

static void assert_needs_pmix(ran result)
{
    assert_contains(assert_exit(result, 2).err,
                    is_file(MPIRUN) ? "use `srun --mpi=pmix`" : "needs a build with MPI");
}

static void srun_without_pmix_gets_the_remedy(void **state)
{
    (void)state;
    assert_needs_pmix(RUN_THROUGH("env", "no-pmix", SLURM_STEP));
    assert_false(is_folder(scratch_path("no-pmix")));
}

static void a_shell_from_srun_runs_one_process(void **state)
{
    (void)state;
    assert_exit(RUN_THROUGH("env", "shell", SLURM_STEP, "SLURM_PTY_PORT=40001", "PMI_SIZE=4"), 0);
    assert_close(made_with("shell", "ranks"), 1, 0);
}

/* The shell here is the task, and has no terminal. */
static void an_srun_from_that_shell_starts_ranks(void **state)
{
    (void)state;
    assert_needs_pmix(RUN_THROUGH("env", "nested", SLURM_STEP, "SLURM_PTY_PORT=40001", "sh", "-c",
                                  "SLURM_TASK_PID=$$ \"$@\"; exit $?", "sh"));
}

/* ---- cgroups ---- */

static void version_2_limits_are_the_tightest_on_the_way_up(void **state)
{
    (void)state;
    scratch_file("v2/proc/self/cgroup", "0::/jobs/job_7/step\n");
    scratch_file("v2/proc/self/mountinfo",
                 "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                 "30 22 0:26 / /groups rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    scratch_file("v2/groups/jobs/job_7/step/cpu.max", "max 100000\n");
    scratch_file("v2/groups/jobs/job_7/step/memory.max", "max\n");
    assert_int_equal(cgroup_read_limits(scratch_path("v2")).cores, INT64_MAX);
    assert_int_equal(cgroup_read_limits(scratch_path("v2")).bytes, INT64_MAX);

    scratch_file("v2/groups/jobs/job_7/cpu.max", "175000 50000\n");
    scratch_file("v2/groups/jobs/cpu.max", "800000 100000\n");
    scratch_file("v2/groups/jobs/job_7/memory.max", "9000\n");
    scratch_file("v2/groups/jobs/job_8/memory.max", "10\n");
    assert_int_equal(cgroup_read_limits(scratch_path("v2")).cores, 3);
    assert_int_equal(cgroup_read_limits(scratch_path("v2")).bytes, 9000);
    scratch_file("v2/groups/memory.high", "7000\n");
    assert_int_equal(cgroup_read_limits(scratch_path("v2")).bytes, 7000);
}

/* A container sees only its own part of the processor's hierarchy. */
static void version_1_has_a_hierarchy_for_each_controller(void **state)
{
    (void)state;
    scratch_file("v1/proc/self/cgroup",
                 "5:cpuset:/other\n4:memory:/job\n2:cpu,cpuacct:/docker/abc/inner\n0::/\n");
    scratch_file("v1/proc/self/mountinfo",
                 "31 30 0:27 /docker/abc /groups/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                 "32 30 0:28 / /groups/memory rw - cgroup cgroup rw,memory\n"
                 "33 30 0:28 /jo /groups/foreign rw - cgroup cgroup rw,memory\n"
                 "a line cut short - cgroup \n");
    scratch_file("v1/groups/cpu/cpu.cfs_quota_us", "-1\n");
    scratch_file("v1/groups/cpu/cpu.cfs_period_us", "100000\n");
    scratch_file("v1/groups/cpu/inner/cpu.cfs_quota_us", "50000\n");
    scratch_file("v1/groups/cpu/inner/cpu.cfs_period_us", "100000\n");
    scratch_file("v1/groups/memory/memory.limit_in_bytes", "9223372036854771712\n");
    scratch_file("v1/groups/memory/job/memory.limit_in_bytes", "4096\n");
    scratch_file("v1/groups/memory/other/memory.limit_in_bytes", "10\n");
    scratch_file("v1/groups/foreign/memory.limit_in_bytes", "10\n");
    assert_int_equal(cgroup_read_limits(scratch_path("v1")).cores, 1);
    assert_int_equal(cgroup_read_limits(scratch_path("v1")).bytes, 4096);
    assert_int_equal(cgroup_read_limits(scratch_path("nothing")).cores, INT64_MAX);
}

static int32_t require_two_cores(void)
{
    unsetenv("OMP_NUM_THREADS");
    if (usable_cores() < 2)
        skip_because("this test needs two cores");
    return usable_cores();
}

/* In a mount namespace of its own, a folder with these limits hides the machine's cgroups. */
static double threads_within(const char *out, const char *cpu_max, const char *memory_max)
{
    const char *hide = "mount --bind \"$0\" /sys/fs/cgroup && exec \"$@\"";
    for (const char *const *mount = ARGUMENTS(".", "memory"); *mount; mount++) {
        scratch_file(format("limits/%s/cpu.max", *mount), cpu_max);
        scratch_file(format("limits/%s/memory.max", *mount), memory_max);
    }
    if (!strstr(run_program("cat", ARGUMENTS("/proc/self/mounts"), NULL).out, " cgroup") ||
        run_program("unshare", ARGUMENTS("-rm", "sh", "-c", hide, "limits", "true"), NULL).status)
        skip_because("this test needs cgroups and a mount namespace");
    assert_exit(RUN_THROUGH("unshare", out, "-rm", "sh", "-c", hide, "limits"), 0);
    return made_with(out, "threads");
}

/* A run that has the memory to itself gets all the cores. */
static void a_sweep_keeps_within_its_cgroup(void **state)
{
    (void)state;
    require_two_cores();
    assert_close(threads_within("memory", "200000 100000", "200000000"), 2, 0);
    assert_close(threads_within("quota", "100000 100000", "200000000"), 1, 0);
    assert_close(threads_within("roomy", "200000 100000", "max"), 1, 0);
}

/* ---- OpenMP ---- */

static double threads_of_one_run(const char *out, const char *variable)
{
    assert_exit(run_program("env",
                            ARGUMENTS(variable, program, "run", two_runs(), "--out", out, "--only",
                                      "train.seed=1"),
                            NULL),
                0);
    return made_with(out, "threads");
}

static void omp_num_threads_caps_the_cores(void **state)
{
    (void)state;
    const int32_t cores = require_two_cores();
    assert_close(threads_of_one_run("one", "OMP_NUM_THREADS=1,4"), 1, 0);
    assert_close(threads_of_one_run("many", "OMP_NUM_THREADS=5000"), cores, 0);
}

static bool both_have_begun(const char *out)
{
    glob_t found;
    const bool both =
        glob(scratch_path(format("%s/*/checkpoint.safetensors", out)), 0, NULL, &found) == 0 &&
        found.gl_pathc == 2;
    globfree(&found);
    return both;
}

/* How many of a process's children may use all the cores that this one may. */
static int count_free_children(pid_t parent)
{
    const char *listed = format("/proc/%d/task/%d/children", parent, parent);
    int count = 0;
    char *next = (char *)run_program("cat", ARGUMENTS(listed), NULL).out;
    for (pid_t child; (child = (pid_t)strtol(next, &next, 10)) > 0;) {
        cpu_set_t cores;
        count += sched_getaffinity(child, sizeof cores, &cores) == 0 &&
                 CPU_EQUAL(&cores, starting_cores());
    }
    return count;
}

static void thread_binding_does_not_confine_a_sweep(void **state)
{
    (void)state;
    const int32_t cores = require_two_cores();
    if (access(format("/proc/self/task/%d/children", getpid()), R_OK) != 0)
        skip_because("this kernel does not list a process's children");
    assert_close(threads_of_one_run("bound", "OMP_PROC_BIND=true"), cores, 0);

    const char *path = scratch_file("stalls.ini", TINY_CLASSIFIER
                                    "checkpoint_every = 0\n[penalty.unruly]\nplugin = " UNRULY
                                    "\n[sweep]\ntrain.seed = 1, 2\n");
    const started sweep =
        start_program("env",
                      ARGUMENTS("OMP_PROC_BIND=close", "OMP_PLACES=threads", "UNRULY=stall 2",
                                program, "run", path, "--out", "stalls"),
                      NULL);
    for (const double end = seconds_now() + 60; seconds_now() < end && !both_have_begun("stalls");)
        usleep(20000);
    const int free_workers = count_free_children(sweep.pid);
    kill(sweep.pid, SIGKILL);
    assert_contains(finish_program(sweep).err, "OMP_PLACES is ignored");
    assert_int_equal(free_workers, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(srun_without_pmix_gets_the_remedy),
        cmocka_unit_test(a_shell_from_srun_runs_one_process),
        cmocka_unit_test(an_srun_from_that_shell_starts_ranks),
        cmocka_unit_test(version_2_limits_are_the_tightest_on_the_way_up),
        cmocka_unit_test(version_1_has_a_hierarchy_for_each_controller),
        cmocka_unit_test(a_sweep_keeps_within_its_cgroup),
        cmocka_unit_test(omp_num_threads_caps_the_cores),
        cmocka_unit_test(thread_binding_does_not_confine_a_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
