/* The nccl collective, between forked ranks. This process itself never starts CUDA.
 * Where there are too few GPUs, the ranks share the first.
 *
 *     test-gpu-nccl [TEST] */
#include <feint/collective.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/tasks.h"
#include "gpu/tested_device.h"
#include "ranks/agreement.h"
#include "ranks/ranks.h"
#include "ranks/shared_memory.h"
#include "support/sweeps.h"

enum { MOST_RANKS = 3, VALUES = 70001, HANG_SECONDS = 120 };

/* In memory that the ranks share. */
typedef struct shared_state {
    char reasons[MOST_RANKS][256];
    int endings[MOST_RANKS];
} shared_state;

typedef struct rank {
    agreement agreed;
    ranks group;
    int32_t device;
    stage *gpu;
    const feint_backend *backend;
    feint_view values;
} rank;

static feint_status join(rank *me)
{
    me->values = (feint_view){sizeof me->values, FEINT_F32, .rows = 1, .columns = VALUES, VALUES};
    FEINT_TRY(me->backend->start(me->gpu->self, me->device));
    FEINT_TRY(me->backend->allocate(me->gpu->self, VALUES * sizeof(float), &me->values.data));
    return me->group.collective->start(me->group.stage->self, me->group.world, me->backend,
                                       me->gpu->self);
}

/* The exit status, or minus a signal. */
static int ending_of(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static feint_status claim_in_child(int32_t number)
{
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        _exit(claim_gpu(number));
    return ending_of(child);
}

/* One for each rank, or else one for all. */
static int32_t gpus_for(int32_t rank_count)
{
    if (claim_in_child(rank_count - 1) == FEINT_OK)
        return rank_count;
    require_claimed(claim_in_child(0), 1);
    print_message("so the %d ranks share one GPU\n", rank_count);
    return 1;
}

typedef feint_status rank_function(rank *me);

/* It ends as the ranks of a run do, but agrees on no status: a peer may be dead. */
_Noreturn static void be_rank(rank *me, const feint_world *world, rank_function *rank_main,
                              char reason[256])
{
    (void)signal(SIGSEGV, SIG_DFL); /* CMocka would go on to the next test */
    report_crashes_to(STDERR_FILENO);
    exit_timer hung = {0};
    exit_timer_set(&hung, HANG_SECONDS, "the test hangs");
    agreement_begin(&me->agreed, world);
    me->group.world = &me->agreed.world;
    const feint_status status = rank_main(me);
    (void)snprintf(reason, 256, "%s", error_message());
    ranks_abort_on_failure(&me->group, status);
    stage_close(me->group.stage);
    stage_close(me->gpu);
    _exit(status);
}

/* Runs `rank_main` in each rank, and says how each ended. */
static const shared_state *run_ranks(int32_t count, const char *timeout, rank_function *rank_main)
{
    rank me = {.gpu = open_stage("backend", tested_backend(), NULL),
               .group.stage = open_stage("collective", tested_collective(), ARGUMENTS(timeout))};
    me.backend = backend_of(me.gpu);
    me.group.collective = plugin_interface(me.group.stage->plugin, FEINT_COLLECTIVE);
    const int32_t gpus = gpus_for(count);
    shared_state *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int file;
    assert_ok(shared_memory_create(count, &file));

    pid_t children[MOST_RANKS];
    for (int32_t i = 0; i < count; i++) {
        shared_memory_world joined;
        assert_ok(shared_memory_join(file, i, count, &joined));
        me.device = i % gpus;
        if ((children[i] = fork()) == 0)
            be_rank(&me, &joined.world, rank_main, shared->reasons[i]);
    }
    (void)close(file);
    for (int32_t i = 0; i < count; i++)
        shared->endings[i] = ending_of(children[i]);
    return shared;
}

/* A failure gives every rank's reason, since the first to fail stops the others. */
static void assert_ended(const shared_state *ended, int32_t which, int ending, const char *reason)
{
    if (ended->endings[which] != ending) {
        for (int32_t i = 0; i < MOST_RANKS; i++)
            if (*ended->reasons[i])
                print_error("rank %d: %s\n", i, ended->reasons[i]);
        fail_msg("rank %d ended with %d", which, ended->endings[which]);
    }
    assert_contains(ended->reasons[which], reason);
}

/* Long enough for real ranks to connect. */
static const char *short_timeout(void)
{
    return is_emulated() ? "timeout=1.5" : "timeout=20";
}

/* ---- What ranks do ---- */

/* By a copy, which the back end holds back until it must queue it. */
static feint_status double_values(rank *me, int64_t first, int64_t count)
{
    feint_view part = me->values;
    part.data = (float *)part.data + first;
    part.columns = part.stride = count;
    const feint_call call = {sizeof call, .in = {&part}, .out = {&part}, .integer = {1}};
    return me->backend->operation(me->gpu->self, FEINT_OP_COPY)->forward(me->gpu->self, &call);
}

/* As in a step: each bucket is computed and then summed, and the result is computed with. */
static feint_status sum_buckets(rank *me, int step)
{
    static const int64_t edges[] = {0, 1, 1, 1000, VALUES};
    static float values[VALUES];
    const int weights = me->group.world->ranks * (me->group.world->ranks + 1) / 2;
    for (int i = 0; i < VALUES; i++)
        values[i] = (float)((me->group.world->rank + 1) * (i + step));
    FEINT_TRY(me->backend->upload(me->gpu->self, me->values.data, values, sizeof values));
    for (size_t i = 0; i + 1 < sizeof edges / sizeof *edges; i++) {
        const int64_t count = edges[i + 1] - edges[i];
        FEINT_TRY(double_values(me, edges[i], count));
        FEINT_TRY(me->group.collective->sum(me->group.stage->self,
                                            (float *)me->values.data + edges[i], count));
    }
    FEINT_TRY(me->group.collective->finish(me->group.stage->self));
    FEINT_TRY(double_values(me, 0, VALUES));
    FEINT_TRY(me->backend->download(me->gpu->self, values, me->values.data, sizeof values));
    for (int i = 0; i < VALUES; i++)
        if (values[i] != (float)(4 * weights * (i + step)))
            return fail(FEINT_FAILED, "a sum is wrong: %g at %d", (double)values[i], i);
    return FEINT_OK;
}

static feint_status rank_steps(rank *me)
{
    FEINT_TRY(join(me));
    for (int step = 1; step <= 3; step++)
        FEINT_TRY(sum_buckets(me, step));
    return FEINT_OK;
}

/* Rank 1 dies just before its third sum. The other downloads after `launches` more launches. */
static feint_status outlive_peer(rank *me, int launches)
{
    FEINT_TRY(join(me));
    for (int i = 1; i <= 3; i++) {
        if (i == 3 && me->group.world->rank == 1)
            (void)raise(SIGKILL);
        FEINT_TRY(me->group.collective->sum(me->group.stage->self, me->values.data, 10));
        FEINT_TRY(me->group.collective->finish(me->group.stage->self));
        for (int j = 0; i == 3 && j < launches; j++)
            FEINT_TRY(double_values(me, 0, 1));
        FEINT_TRY(me->backend->download(me->gpu->self, NULL, NULL, 0));
    }
    return FEINT_OK;
}

static feint_status rank_death_then_download(rank *me)
{
    return outlive_peer(me, 0);
}

static feint_status rank_death_then_full_queue(rank *me)
{
    return outlive_peer(me, 3000);
}

/* The last rank fails while the others wait for its second sum. */
static feint_status rank_failure(rank *me)
{
    FEINT_TRY(join(me));
    FEINT_TRY(sum_buckets(me, 1));
    FEINT_TRY(world_sum(me->group.world, &(double){0}, 1));
    if (me->group.world->rank == me->group.world->ranks - 1)
        return fail(FEINT_BAD_INPUT, "a planned failure");
    return sum_buckets(me, 2);
}

static feint_status rank_steps_on_one_gpu(rank *me)
{
    me->device = 0;
    return rank_steps(me);
}

static feint_status rank_unequal_counts(rank *me)
{
    FEINT_TRY(join(me));
    FEINT_TRY(me->group.collective->sum(me->group.stage->self, me->values.data,
                                        10 + me->group.world->rank));
    FEINT_TRY(me->group.collective->finish(me->group.stage->self));
    return me->backend->download(me->gpu->self, NULL, NULL, 0);
}

/* ---- Tests ---- */

static void assert_sums_agree(int32_t count)
{
    const shared_state *ended = run_ranks(count, "timeout=60", rank_steps);
    for (int32_t i = 0; i < count; i++)
        assert_ended(ended, i, FEINT_OK, "");
}

static void one_rank_sums(void **state)
{
    (void)state;
    assert_sums_agree(1);
}

static void two_ranks_sum(void **state)
{
    (void)state;
    assert_sums_agree(2);
}

static void three_ranks_sum(void **state)
{
    (void)state;
    assert_sums_agree(3);
}

static void a_dead_rank_fails_the_others(void **state)
{
    (void)state;
    const char *reason = is_emulated() ? "another rank has not answered for 1.5 s" : "";
    assert_ended(run_ranks(2, short_timeout(), rank_death_then_download), 0, FEINT_FAILED, reason);
    assert_ended(run_ranks(2, short_timeout(), rank_death_then_full_queue), 0, FEINT_FAILED,
                 reason);
}

/* Real NCCL may notice the other's abort first. */
static void a_failure_does_not_wait_for_the_timeout(void **state)
{
    (void)state;
    const shared_state *ended = run_ranks(3, "timeout=100000", rank_failure);
    for (int32_t i = 0; i < 2; i++)
        assert_ended(ended, i, FEINT_FAILED, is_emulated() ? "another rank has failed" : "fail");
    assert_ended(ended, 2, FEINT_BAD_INPUT, "a planned failure");
}

static void ranks_share_a_gpu(void **state)
{
    (void)state;
    const shared_state *ended = run_ranks(2, "timeout=60", rank_steps_on_one_gpu);
    for (int32_t i = 0; i < 2; i++)
        assert_ended(ended, i, FEINT_OK, "");
}

/* The test loss after `feint run`. With so large an epsilon, Adam's steps are in proportion to the
 * gradients, and so a sum of the wrong scale shows too. */
static double loss_after_training(int which, int32_t rank_count)
{
    const char *out = format("run-%d-%d", which, rank_count);
    assert_exit(run_program(beside_tests("feint"),
                            ARGUMENTS("run", task_pipeline(which), "--out", out, "--ranks",
                                      format("%d", rank_count), "--gpus",
                                      format("%d", gpus_for(rank_count)), "--set",
                                      format("backend.plugin=%s", tested_backend()), "--set",
                                      format("collective.plugin=%s", tested_collective()), "--set",
                                      "train.batch_size=5", "--set", "optimizer.epsilon=1", "--set",
                                      "optimizer.learning_rate=0.5"),
                            NULL),
                0);
    return member_number(sweep_run(out, 0), "metrics.test.loss");
}

static void ranks_train_as_one_does(void **state)
{
    (void)state;
    assert_close(loss_after_training(SEQ2SEQ, 2), loss_after_training(SEQ2SEQ, 1), 1e-4);
    assert_close(loss_after_training(BERT, 3), loss_after_training(BERT, 1), 1e-4);
}

static void the_double_refuses_unequal_counts(void **state)
{
    (void)state;
    if (!is_emulated())
        skip_because("real NCCL does not compare counts");
    assert_ended(run_ranks(2, "timeout=60", rank_unequal_counts), 0, -SIGABRT, "");
}

static void another_back_end_is_refused(void **state)
{
    (void)state;
    stage *cpu = start_backend("cpu", NULL, 1);
    stage *nccl = open_stage("collective", tested_collective(), NULL);
    const feint_collective *collective = plugin_interface(nccl->plugin, FEINT_COLLECTIVE);
    const feint_world world = {sizeof world, .ranks = 1, .local_ranks = 1};
    assert_refused(collective->start(nccl->self, &world, backend_of(cpu), cpu->self),
                   "needs the cuda back end");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_rank_sums),
        cmocka_unit_test(two_ranks_sum),
        cmocka_unit_test(three_ranks_sum),
        cmocka_unit_test(a_dead_rank_fails_the_others),
        cmocka_unit_test(a_failure_does_not_wait_for_the_timeout),
        cmocka_unit_test(ranks_share_a_gpu),
        cmocka_unit_test(ranks_train_as_one_does),
        cmocka_unit_test(the_double_refuses_unequal_counts),
        cmocka_unit_test(another_back_end_is_refused),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
