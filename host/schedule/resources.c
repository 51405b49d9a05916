#include "schedule/resources.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/machine.h"
#include "schedule/job_folder.h"
#include "schedule/worker.h"

/* Estimates of what a worker needs. For each parameter: the weight, its gradient and two moments,
 * and as much again for a batch. On a GPU the host holds only the copies that it loads or saves,
 * and the device also holds the driver's context and the libraries' code and buffers. */
enum {
    MIB = 1 << 20,
    BYTES_PER_PARAMETER = 32,
    STAGED_BYTES_PER_PARAMETER = 8,
    PROCESS_BYTES = 128 * MIB,
    DEVICE_PROCESS_BYTES = 640 * MIB,
};

bool uses_device(const config *run)
{
    const feint_backend *backend =
        plugin_interface(config_section(run, "backend")->plugin, FEINT_BACKEND);
    return !(backend->flags & FEINT_BACKEND_HOST_MEMORY);
}

feint_status resources_fit_launch(resources *given)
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
        FEINT_TRY(resources_fit_launch(given));
    given->ranks = MAX(given->ranks, 1);
    const int64_t local_ranks = given->launch ? given->launch->most_local_ranks : given->ranks;
    for (const job *each = work->jobs.items; each < work->jobs.items + work->jobs.count; each++) {
        if (given->ranks > 1)
            FEINT_TRY(check_ranks(given, each));
        if (!given->gpus && uses_device(each->run))
            given->gpus = local_ranks;
    }
    return FEINT_OK;
}

static bool has_work_on_device(const job *planned)
{
    work_left left;
    return uses_device(planned->run) && job_work(planned, &left) == FEINT_OK && left != WORK_NONE;
}

feint_status resources_check_devices(const resources *given, const plan *work)
{
    const plugin *tried = NULL;
    for (const job *each = work->jobs.items; each < work->jobs.items + work->jobs.count; each++) {
        const section *backend = config_section(each->run, "backend");
        if (!given->launch && backend->plugin != tried && has_work_on_device(each)) {
            FEINT_TRY(worker_try_device(backend, (int32_t)given->gpus - 1, NULL));
            tried = backend->plugin;
        }
    }
    return FEINT_OK;
}

static int64_t most_parameters(const plan *work)
{
    int64_t most = 0;
    for (int64_t i = 0; i < work->jobs.count; i++)
        most = MAX(most, work->jobs.items[i].parameters);
    return most;
}

/* Planning has loaded and tokenized each data set as a worker will, so this process's own peak
 * measures the largest. It is rounded, so that the same command gets the same count. */
static int64_t processes_in_memory(const resources *given, const plan *work)
{
    const int64_t data = peak_memory() / PROCESS_BYTES * PROCESS_BYTES;
    const int64_t weights =
        most_parameters(work) * (given->gpus ? STAGED_BYTES_PER_PARAMETER : BYTES_PER_PARAMETER);
    return (usable_memory() - data) / (PROCESS_BYTES + data + weights);
}

int64_t resources_count_slots(const resources *given, const plan *work, int32_t cores)
{
    int64_t threads = 1;
    for (const job *each = work->jobs.items; each < work->jobs.items + work->jobs.count; each++)
        threads =
            MAX(threads,
                section_setting(config_section(each->run, "backend"), "threads")->value.integer);
    const int64_t fitting = processes_in_memory(given, work);
    const int64_t processes = MIN(given->gpus ? given->gpus : cores / threads, fitting);
    const int64_t slots = given->jobs ? given->jobs : processes / given->ranks;
    return MAX(MIN(slots, work->most_parallel), 1);
}

feint_status resources_fit_device_memory(const resources *given, const plan *work, int64_t *slots)
{
    if (!given->gpus || *slots == 1 || *slots * given->ranks <= given->gpus)
        return FEINT_OK;
    const job *first = work->jobs.items, *end = first + work->jobs.count;
    while (first < end && !has_work_on_device(first))
        first++;

    /* Process p of all the slots' takes GPU p modulo their number. */
    const int64_t needed = DEVICE_PROCESS_BYTES + BYTES_PER_PARAMETER * most_parameters(work);
    int64_t processes = *slots * given->ranks;
    for (int32_t gpu = 0; first < end && gpu < given->gpus; gpu++) {
        int64_t free_bytes;
        FEINT_TRY(worker_try_device(config_section(first->run, "backend"), gpu, &free_bytes));
        processes = MIN(processes, gpu + given->gpus * MAX(free_bytes / needed, 1));
    }
    const int64_t fitting = MAX(processes / given->ranks, 1);
    if (fitting < *slots)
        tell("the GPUs' free memory allows %" PRId64 " of the %" PRId64
             " runs at once, at about %" PRId64 " MiB a process",
             fitting, *slots, needed / MIB);
    *slots = fitting;
    return FEINT_OK;
}
