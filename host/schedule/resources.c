#include "schedule/resources.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "schedule/job_folder.h"
#include "schedule/worker.h"

bool uses_device(const config *run)
{
    const feint_backend *backend =
        plugin_interface(config_section(run, "backend")->plugin, FEINT_BACKEND);
    return !(backend->flags & FEINT_BACKEND_HOST_MEMORY);
}

static feint_status fit_launch(resources *given)
{
    const int32_t rank_count = given->launch->where.world->ranks;
    if (given->ranks && given->ranks != rank_count)
        return fail(FEINT_BAD_INPUT,
                    "--ranks is %" PRId64
                    ", but the launcher has started %d, and all share each run",
                    given->ranks, rank_count);
    if (given->jobs > 1)
        return fail(FEINT_BAD_INPUT,
                    "--jobs must be 1 under a launcher, as all its ranks share each run");
    given->ranks = rank_count;
    given->jobs = 1;
    return FEINT_OK;
}

static feint_status check_ranks(const resources *given, const job *planned)
{
    const section *train = config_section(planned->run, "train");
    const int64_t batch_size = section_setting(train, "batch_size")->value.integer;
    if (section_setting(train, "epochs")->value.integer > 0 && batch_size < given->ranks &&
        section_setting(train, "batch_tokens")->value.integer == 0)
        return fail(FEINT_BAD_INPUT,
                    "%s: train.batch_size is %" PRId64 ", too few examples for %" PRId64
                    " ranks to share; raise it, or use fewer ranks",
                    planned->label, batch_size, given->ranks);

    const plugin *found;
    FEINT_TRY(find_collective(planned->run, given->launch ? given->launch->where.launcher : NULL,
                              &found));
    if (!given->launch && plugin_interface(found, FEINT_LAUNCHER))
        return fail(FEINT_BAD_INPUT,
                    "the %s collective needs ranks that mpirun or srun has started; for --ranks "
                    "alone, leave out [collective]",
                    found->about->name);
    return FEINT_OK;
}

feint_status resources_fit(resources *given, const plan *work)
{
    if (given->launch)
        FEINT_TRY(fit_launch(given));
    given->ranks = MAX(given->ranks, 1);
    const int64_t local_ranks = given->launch ? given->launch->most_local_ranks : given->ranks;
    if (given->gpus && given->gpus < local_ranks)
        return fail(FEINT_BAD_INPUT,
                    "too few GPUs: --gpus is %" PRId64 ", and each of the %" PRId64
                    " ranks on a machine needs its own",
                    given->gpus, local_ranks);

    for (const job *each = work->jobs.items; each < work->jobs.items + work->jobs.count; each++) {
        if (given->ranks > 1)
            FEINT_TRY(check_ranks(given, each));
        if (!given->gpus && uses_device(each->run))
            given->gpus = local_ranks;
    }
    return FEINT_OK;
}

feint_status resources_check_devices(const resources *given, const plan *work)
{
    const plugin *tried = NULL;
    for (const job *each = work->jobs.items; each < work->jobs.items + work->jobs.count; each++) {
        const section *backend = config_section(each->run, "backend");
        if (given->launch || !uses_device(each->run) || backend->plugin == tried)
            continue;
        work_left left;
        if (job_work(each, &left) == FEINT_OK && left != WORK_NONE) {
            FEINT_TRY(worker_try_device(backend, (int32_t)given->gpus - 1));
            tried = backend->plugin;
        }
    }
    return FEINT_OK;
}

int64_t resources_count_slots(const resources *given, const plan *work, int32_t cores)
{
    int64_t largest = 0, threads = 1;
    for (const job *each = work->jobs.items; each < work->jobs.items + work->jobs.count; each++) {
        largest = MAX(largest, each->parameters);
        threads =
            MAX(threads,
                section_setting(config_section(each->run, "backend"), "threads")->value.integer);
    }
    /* Weights, gradients and two moments, and as much again for a batch. */
    const int64_t bytes = 32 * largest + (INT64_C(100) << 20);
    const int64_t memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    const int64_t processes = given->gpus ? given->gpus : MIN(cores / threads, memory / bytes);
    const int64_t slots = given->jobs ? given->jobs : processes / given->ranks;
    return MAX(MIN(slots, work->most_parallel), 1);
}
