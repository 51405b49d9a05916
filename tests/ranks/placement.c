/* How ranks get their cores and GPUs, and what is refused before any training. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/files.h"
#include "base/machine.h"
#include "launch_modes.h"

static const char *short_run(void)
{
    return scratch_file("short.ini", TINY_CLASSIFIER "max_steps = 1\n");
}

static void assert_stopped_early(ran result, const char *reason)
{
    assert_contains(assert_exit(result, 2).err, reason);
    assert_int_equal(count_in(result.err, reason), 1);
    assert_false(is_folder(scratch_path("refused")));
}

#define REFUSED(mode, rank_count, ...)                                                             \
    RUN_RANKS(mode, rank_count, short_run(), "refused", ARGUMENTS(__VA_ARGS__))

static void a_batch_smaller_than_the_ranks_is_refused(void **state)
{
    assert_stopped_early(REFUSED(*state, 3, "--set", "train.batch_size=2"),
                         "train.batch_size is 2, too few examples for 3 ranks");
}

static void flags_must_fit_each_other(void **state)
{
    (void)state;
    const bool has_cuda = is_file(BUILD_DIR "/lib/backend.cuda.so");
    assert_stopped_early(REFUSED(&own_ranks, 2, "--gpus", "2", "--set", "backend.plugin=cpu"),
                         has_cuda ? "--gpus does not go with" : "--gpus needs a build with CUDA");
    assert_stopped_early(REFUSED(&mpi_ranks, 2, "--ranks", "3"), "the launcher has started 2");
    assert_stopped_early(REFUSED(&mpi_ranks, 2, "--jobs", "2"), "--jobs must be 1");
    assert_stopped_early(REFUSED(&own_ranks, 2, "--set", "collective.plugin=mpi"),
                         "needs ranks that mpirun or srun has started");
}

static void missing_gpus_are_refused(void **state)
{
    (void)state;
    assert_stopped_early(REFUSED(&own_gpu_ranks, 1, "--gpus", "9"), "too few GPUs: this needs 9");
    setenv("EMULATED_DRIVER", "0", 1);
    const ran result = REFUSED(&own_gpu_ranks, 2, "--jobs", "1");
    unsetenv("EMULATED_DRIVER");
    assert_stopped_early(result, "needs an NVIDIA driver");
}

static void a_launched_rank_without_a_gpu_is_named(void **state)
{
    (void)state;
    assert_exit(RUN_RANKS(&mpi_gpu_ranks, 1, short_run(), "one-gpu"), 0);
    setenv("EMULATED_GPUS", "1", 1);
    const ran result = RUN_RANKS(&mpi_gpu_ranks, 2, short_run(), "two-gpus");
    unsetenv("EMULATED_GPUS");
    assert_contains(assert_exit(result, 2).err, "rank 1: too few GPUs");
    assert_false(is_file(sweep_file("two-gpus", 0, "log.jsonl")));
}

static const char *seeds(void)
{
    return scratch_file("seeds.ini", TINY_CLASSIFIER
                        "max_steps = 1\n[sweep]\ntrain.seed = 1..3\nsource.dev_size = 1\n"
                        "source.test_size = 1\n");
}

/* The card of each run's rank 0, as digits. */
static const char *cards_of(const char *out)
{
    const char *cards = "";
    for (size_t i = 0; i < json_array_size(sweep_runs(out)); i++) {
        const json_t *record = parse_json(file_text(sweep_file(out, i, "run.json")));
        const char *device = member_text(record, "made_by.device");
        cards = format("%s%c", cards, device[strlen("Emulated GPU ")]);
    }
    return cards;
}

static void a_sweep_takes_the_gpus_in_groups(void **state)
{
    (void)state;
    const char *const *more = ARGUMENTS("--gpus", "5", "--jobs", "3");
    setenv("EMULATED_GPUS", "5", 1);
    const ran result = RUN_RANKS(&own_gpu_ranks, 2, seeds(), "groups", more);
    unsetenv("EMULATED_GPUS");
    assert_int_equal(count_in(assert_exit(result, 0).err, "share a GPU"), 0);
    assert_string_equal(cards_of("groups"), "024");
}

static void gpus_are_taken_as_they_are_listed(void **state)
{
    (void)state;
    const char *const *more = ARGUMENTS("--gpus", "2", "--jobs", "3");
    setenv("CUDA_VISIBLE_DEVICES", "GPU-6eadbeef-0000-4000-8000-000000000000,GPU-3ead", 1);
    const ran listed = RUN_RANKS(&own_gpu_ranks, 1, seeds(), "listed", more),
              too_many = REFUSED(&own_gpu_ranks, 1, "--gpus", "3");
    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_exit(listed, 0);
    assert_string_equal(cards_of("listed"), "636");
    assert_stopped_early(too_many, "this needs 3, and CUDA sees 2");
}

static void jobs_share_a_gpu_as_far_as_its_memory_allows(void **state)
{
    (void)state;
    setenv("EMULATED_MIB", "1500", 1);
    const ran result = RUN_RANKS(&own_gpu_ranks, 1, seeds(), "crowded", ARGUMENTS("--jobs", "3"));
    unsetenv("EMULATED_MIB");
    assert_contains(assert_exit(result, 0).err, "allows 2 of the 3 runs at once");
    assert_string_equal(cards_of("crowded"), "000");
}

static void ranks_share_a_gpu(void **state)
{
    const launch_mode *mode = *state;
    const char *shared = format("shared-%d", mode->by_mpirun), *apart = format("%s-not", shared);
    assert_exit(RUN_RANKS(mode, 2, short_run(), apart), 0);
    setenv("EMULATED_GPUS", "1", 1);
    const ran result = RUN_RANKS(mode, 2, short_run(), shared, ARGUMENTS("--gpus", "1"));
    unsetenv("EMULATED_GPUS");
    assert_int_equal(count_in(assert_exit(result, 0).err, "ranks share a GPU"), 1);
    assert_close(weights_distance(shared, 0, apart, 0), 0, 0);
}

static void ranks_divide_the_cores(void **state)
{
    const launch_mode *mode = *state;
    const int64_t cores = MIN(CPU_COUNT(starting_cores()), cgroup_read_limits("").cores);
    unsetenv("OMP_NUM_THREADS");
    assert_exit(
        RUN_RANKS(mode, 2, short_run(), mode->name, ARGUMENTS("--set", "backend.threads=0")), 0);
    const json_t *record = parse_json(file_text(sweep_file(mode->name, 0, "run.json")));
    assert_close(member_number(record, "made_by.threads"), (double)MAX(cores >> 1, 1), 0);
}

/* A copy of the program, beside the plugins that need neither CUDA nor MPI. */
static const char *plain_build(void)
{
    glob_t found;
    assert_ok(make_folders(scratch_path("plain/lib")));
    assert_int_equal(glob(BUILD_DIR "/lib/*.so", 0, NULL, &found), 0);
    for (char **path = found.gl_pathv; *path; path++) {
        const char *name = path_name(*path);
        if (!strstr(name, ".cuda.") && !strstr(name, ".nccl.") && !strstr(name, ".mpi."))
            assert_int_equal(symlink(*path, scratch_path(format("plain/lib/%s", name))), 0);
    }
    globfree(&found);
    assert_exit(run_program("cp", ARGUMENTS(BUILD_DIR "/feint", "plain/feint"), NULL), 0);
    return scratch_path("plain/feint");
}

static void a_build_without_cuda_or_mpi_says_so(void **state)
{
    (void)state;
    const char *program = plain_build();
    assert_contains(assert_exit(run_program(program, ARGUMENTS("plugins"), NULL), 0).out, "relay");
    assert_stopped_early(
        RUN_RANKS(&own_ranks, 1, short_run(), "refused", ARGUMENTS("--gpus", "1"), program),
        "--gpus needs a build with CUDA");

    setenv("SLURM_NTASKS", "4", 1); /* a batch script has this without any srun */
    assert_exit(RUN_RANKS(&own_ranks, 2, short_run(), "plain-out", .program = program), 0);
    setenv("SLURM_STEP_NUM_TASKS", "4", 1);
    const ran result = RUN_RANKS(&own_ranks, 4, short_run(), "refused", .program = program);
    unsetenv("SLURM_STEP_NUM_TASKS");
    unsetenv("SLURM_NTASKS");
    assert_stopped_early(result, "needs a build with MPI");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(own_ranks, a_batch_smaller_than_the_ranks_is_refused),
        TEST_WITH(mpi_ranks, a_batch_smaller_than_the_ranks_is_refused),
        cmocka_unit_test(flags_must_fit_each_other),
        cmocka_unit_test(missing_gpus_are_refused),
        cmocka_unit_test(a_launched_rank_without_a_gpu_is_named),
        cmocka_unit_test(a_sweep_takes_the_gpus_in_groups),
        cmocka_unit_test(gpus_are_taken_as_they_are_listed),
        cmocka_unit_test(jobs_share_a_gpu_as_far_as_its_memory_allows),
        TEST_WITH(own_gpu_ranks, ranks_share_a_gpu),
        TEST_WITH(mpi_gpu_ranks, ranks_share_a_gpu),
        TEST_WITH(own_ranks, ranks_divide_the_cores),
        TEST_WITH(mpi_ranks, ranks_divide_the_cores),
        cmocka_unit_test(a_build_without_cuda_or_mpi_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
