#include "schedule/launch.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/error.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/signals.h"
#include "pipeline/section.h"
#include "schedule/launcher_variables.h"

#define LAUNCHER_PLUGIN "mpi"

/* Rank 0's message to the others: the run to execute next. */
typedef struct run_message {
    char folder[PATH_MAX]; /* empty: no runs are left */
    char baseline[PATH_MAX];
    double timeout;
    int32_t devices; /* of each machine; 0 if each rank has its own */
} run_message;

typedef struct rank_location {
    char machine[HOST_NAME_MAX + 1];
    int32_t local_ranks;
    int32_t most_threads;
    cpu_set_t cores; /* that it may use */
} rank_location;

/* The ranks that may use any of its cores, itself included. */
static int32_t count_sharers(const rank_location *one, const rank_location *all, int32_t rank_count)
{
    int32_t sharers = 0;
    for (const rank_location *other = all; other < all + rank_count; other++) {
        cpu_set_t common;
        CPU_AND(&common, &one->cores, &other->cores);
        sharers += strcmp(one->machine, other->machine) == 0 && CPU_COUNT(&common) > 0;
    }
    return MAX(sharers, 1);
}

/* All ranks get the smallest share: the slowest sets the pace anyway, and equal thread counts give
 * equal rounding. */
static feint_status divide_cores(launch *joined)
{
    const feint_world *world = joined->where.world;
    const int64_t quota = cgroup_read_limits("").cores / MAX(world->local_ranks, 1);
    rank_location mine = {.local_ranks = world->local_ranks,
                          .most_threads = (int32_t)MIN(joined->where.threads, quota),
                          .cores = *starting_cores()};
    gethostname(mine.machine, sizeof mine.machine - 1);
    rank_location *all = allocate(world->ranks, sizeof *all);
    const feint_status status = world->gather(world, &mine, sizeof mine, all);
    for (const rank_location *each = all; each < all + world->ranks; each++) {
        const int32_t share = CPU_COUNT(&each->cores) / count_sharers(each, all, world->ranks);
        joined->where.threads = MIN(joined->where.threads, MAX(MIN(share, each->most_threads), 1));
        joined->most_local_ranks = MAX(joined->most_local_ranks, each->local_ranks);
    }
    if (count_sharers(&mine, all, world->ranks) > 1)
        drop_thread_binding();
    free(all);
    return status;
}

static feint_status join(launch *joined, int32_t rank_count)
{
    const plugin *found;
    if (registry_find("collective", LAUNCHER_PLUGIN, ".", &found) != FEINT_OK)
        return fail(FEINT_BAD_INPUT,
                    "a launcher has started %d ranks, and that needs a build with MPI: %s",
                    rank_count, error_message());
    joined->launcher = plugin_interface(found, FEINT_LAUNCHER);
    if (!joined->launcher)
        return fail(FEINT_BAD_INPUT, "%s cannot join a launcher's ranks", found->path);
    FEINT_TRY(check_launcher());
    FEINT_TRY(stage_open(found, "collective", NULL, 0, &joined->context, &joined->stage));
    FEINT_TRY(
        CALL(joined->stage, joined->launcher->join(joined->stage->self, &joined->where.world)));
    if (joined->where.world->ranks != rank_count)
        return fail(FEINT_BAD_INPUT,
                    "a launcher has started %d ranks, but MPI finds %d; use the mpirun of the MPI "
                    "that feint was built with, or srun --mpi=pmix",
                    rank_count, joined->where.world->ranks);
    joined->where.device = joined->where.world->local_rank;
    joined->where.launcher = found;
    return divide_cores(joined);
}

feint_status launch_join(launch *joined)
{
    *joined = (launch){.where = placement_alone()};
    const int32_t rank_count = launched_ranks();
    const feint_status status = rank_count > 1 ? join(joined, rank_count) : FEINT_OK;
    joined->lost_contact = status != FEINT_OK;
    return status;
}

/* Replaces `*next` with rank 0's. That may take any time: rank 0 downloads, or waits for a lock. */
static feint_status broadcast_message(launch *all, run_message *next)
{
    const feint_world *world = all->where.world;
    run_message *messages = allocate(world->ranks, sizeof *messages);
    all->launcher->limit(all->stage->self, INFINITY);
    const feint_status status = world->gather(world, next, sizeof *next, messages);
    *next = messages[0];
    free(messages);
    all->lost_contact = status != FEINT_OK;
    return status;
}

static feint_status execute_message(launch *all, const run_message *given, run_task task)
{
    task.folder = given->folder;
    task.baseline = *given->baseline ? given->baseline : NULL;
    task.where = all->where;
    if (given->devices)
        task.where.device %= given->devices;
    all->launcher->limit(all->stage->self, given->timeout);
    const feint_status status = execute_run(&task);
    const feint_status answered = world_sum(all->where.world, &(double){0}, 1);
    all->lost_contact = answered != FEINT_OK;
    return all->lost_contact ? answered : status;
}

/* Absolute, as the others may have started elsewhere. */
static void write_path(char *to, const char *path)
{
    char *absolute = path_absolute(path);
    (void)snprintf(to, PATH_MAX, "%s", absolute);
    free(absolute);
}

static double timeout_of(const launch *all, const config *run)
{
    const section *chosen = config_section(run, "collective");
    const setting *key = chosen ? section_find(chosen, "timeout") : NULL;
    if (key && key->text && key->option->type == FEINT_TYPE_REAL)
        return key->value.real;
    const feint_option *option = option_find(all->stage->plugin->about->options, "timeout");
    return option && option->fallback ? strtod(option->fallback, NULL) : INFINITY;
}

feint_status launch_lead(launch *all, const config *run, run_task task)
{
    run_message next = {.timeout = timeout_of(all, run), .devices = task.where.devices};
    write_path(next.folder, task.folder);
    if (task.baseline)
        write_path(next.baseline, task.baseline);
    FEINT_TRY(broadcast_message(all, &next));
    return execute_message(all, &next, task);
}

feint_status launch_follow(launch *all)
{
    catch_stop_signals();
    for (;;) {
        run_message next = {0};
        FEINT_TRY(broadcast_message(all, &next));
        if (!*next.folder)
            return FEINT_OK;
        const feint_status status = execute_message(all, &next, (run_task){.label = ""});
        if (all->lost_contact)
            return status;
    }
}

void launch_leave(launch *all)
{
    if (all->stage && !all->lost_contact && all->where.world->rank == 0)
        broadcast_message(all, &(run_message){0});
    stage_close(all->stage);
}
