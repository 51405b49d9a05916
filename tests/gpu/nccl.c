/* The nccl collective, between forked ranks. This process itself never starts CUDA.
 *
 *     test-gpu-nccl [TEST] */
#include <feint/collective.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/tested_device.h"

enum { MOST_RANKS = 3, VALUES = 70001, HANG_SECONDS = 120 };

/* In memory that the ranks share. */
typedef struct shared_state {
    pthread_barrier_t barrier;
    char gathered[MOST_RANKS * 256];
    char reasons[MOST_RANKS][256];
    int endings[MOST_RANKS];
} shared_state;

typedef struct rank {
    feint_world world; /* first, so that `gather` finds the rank */
    shared_state *shared;
    stage *gpu, *nccl;
    const feint_backend *backend;
    const feint_collective *collective;
    feint_view values;
} rank;

static feint_status gather(const feint_world *world, const void *mine, int64_t bytes, void *all)
{
    shared_state *shared = ((const rank *)world)->shared;
    memcpy(shared->gathered + world->rank * bytes, mine, bytes);
    (void)pthread_barrier_wait(&shared->barrier);
    memcpy(all, shared->gathered, world->ranks * bytes);
    (void)pthread_barrier_wait(&shared->barrier);
    return FEINT_OK;
}

static feint_status join(rank *me, int32_t device)
{
    me->values = (feint_view){sizeof me->values, FEINT_F32, .rows = 1, .columns = VALUES, VALUES};
    FEINT_TRY(me->backend->start(me->gpu->self, device));
    FEINT_TRY(me->backend->allocate(me->gpu->self, VALUES * sizeof(float), &me->values.data));
    return me->collective->start(me->nccl->self, &me->world, me->backend, me->gpu->self);
}

/* The exit status, or minus a signal. */
static int ending_of(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static void require_gpus(int32_t count)
{
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        _exit(claim_gpu(count - 1));
    require_claimed(ending_of(child), count);
}

/* Runs `rank_main` in each rank, and says how each ended. */
static const shared_state *run_ranks(int32_t ranks, const char *timeout,
                                     feint_status (*rank_main)(rank *))
{
    rank me = {.world = {sizeof me.world, .ranks = ranks, .local_ranks = ranks, .gather = gather}};
    me.gpu = open_stage("backend", tested_backend(), NULL);
    me.nccl = open_stage("collective", tested_collective(), ARGUMENTS(timeout));
    require_gpus(ranks);
    me.backend = backend_of(me.gpu);
    me.collective = plugin_interface(me.nccl->plugin, FEINT_COLLECTIVE);
    me.shared =
        mmap(NULL, sizeof(shared_state), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t between_processes;
    (void)pthread_barrierattr_init(&between_processes);
    (void)pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    assert_int_equal(pthread_barrier_init(&me.shared->barrier, &between_processes, ranks), 0);

    pid_t children[MOST_RANKS];
    (void)fflush(NULL);
    for (int32_t i = 0; i < ranks; i++) {
        if ((children[i] = fork()) != 0)
            continue;
        (void)signal(SIGSEGV, SIG_DFL); /* CMocka would go on to the next test */
        (void)alarm(HANG_SECONDS);
        me.world.rank = me.world.local_rank = i;
        const feint_status status = rank_main(&me);
        (void)snprintf(me.shared->reasons[i], sizeof *me.shared->reasons, "%s", error_message());
        stage_close(me.nccl);
        stage_close(me.gpu);
        _exit(status);
    }
    for (int32_t i = 0; i < ranks; i++)
        me.shared->endings[i] = ending_of(children[i]);
    return me.shared;
}

static void assert_ended(const shared_state *ended, int32_t which, int ending, const char *reason)
{
    if (ended->endings[which] != ending)
        fail_msg("rank %d ended with %d: %s", which, ended->endings[which], ended->reasons[which]);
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
    const int ranks = me->world.ranks, weights = ranks * (ranks + 1) / 2;
    for (int i = 0; i < VALUES; i++)
        values[i] = (float)((me->world.rank + 1) * (i + step));
    FEINT_TRY(me->backend->upload(me->gpu->self, me->values.data, values, sizeof values));
    for (size_t i = 0; i + 1 < sizeof edges / sizeof *edges; i++) {
        const int64_t count = edges[i + 1] - edges[i];
        FEINT_TRY(double_values(me, edges[i], count));
        FEINT_TRY(me->collective->sum(me->nccl->self, (float *)me->values.data + edges[i], count));
    }
    FEINT_TRY(me->collective->finish(me->nccl->self));
    FEINT_TRY(double_values(me, 0, VALUES));
    FEINT_TRY(me->backend->download(me->gpu->self, values, me->values.data, sizeof values));
    for (int i = 0; i < VALUES; i++)
        if (values[i] != (float)(4 * weights * (i + step)))
            return fail(FEINT_FAILED, "a sum is wrong: %g at %d", (double)values[i], i);
    return FEINT_OK;
}

static feint_status rank_steps(rank *me)
{
    FEINT_TRY(join(me, me->world.rank));
    for (int step = 1; step <= 3; step++)
        FEINT_TRY(sum_buckets(me, step));
    return FEINT_OK;
}

/* Rank 1 dies just before its third sum. The other downloads after `launches` more launches. */
static feint_status outlive_peer(rank *me, int launches)
{
    FEINT_TRY(join(me, me->world.rank));
    for (int i = 1; i <= 3; i++) {
        if (i == 3 && me->world.rank == 1)
            (void)raise(SIGKILL);
        FEINT_TRY(me->collective->sum(me->nccl->self, me->values.data, 10));
        FEINT_TRY(me->collective->finish(me->nccl->self));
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

static feint_status rank_one_gpu(rank *me)
{
    return join(me, 0);
}

static feint_status rank_unequal_counts(rank *me)
{
    FEINT_TRY(join(me, me->world.rank));
    FEINT_TRY(me->collective->sum(me->nccl->self, me->values.data, 10 + me->world.rank));
    FEINT_TRY(me->collective->finish(me->nccl->self));
    return me->backend->download(me->gpu->self, NULL, NULL, 0);
}

/* ---- Tests ---- */

static void assert_sums_agree(int32_t ranks)
{
    const shared_state *ended = run_ranks(ranks, "timeout=60", rank_steps);
    for (int32_t i = 0; i < ranks; i++)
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

static void two_ranks_on_one_gpu_fail(void **state)
{
    (void)state;
    const shared_state *ended = run_ranks(2, short_timeout(), rank_one_gpu);
    for (int32_t i = 0; i < 2; i++)
        assert_ended(ended, i, FEINT_FAILED, "NCCL failed: invalid usage");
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
        cmocka_unit_test(two_ranks_on_one_gpu_fail),
        cmocka_unit_test(the_double_refuses_unequal_counts),
        cmocka_unit_test(another_back_end_is_refused),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
