#include "schedule/tasks.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/machine.h"
#include "base/progress.h"
#include "base/signals.h"
#include "base/verbosity.h"
#include "ranks/agreement.h"
#include "schedule/worker_group.h"

enum { NO_TASK = -1, POLL_NANOSECONDS = 5 * 1000 * 1000 };

/* The workers of one task at a time. */
typedef struct task_slot {
    const struct task_queue *queue;
    int64_t task;
    worker_group workers;
    int result; /* a file in memory, to which rank 0 writes the task's item */
} task_slot;

typedef struct task_queue {
    const task_list *tasks;
    resources given;
    task_slot *slots; /* [given.jobs] */
    bool *is_done;    /* [tasks] */
    int64_t count, started, running, shown;
    feint_status status;
    char *reason;
} task_queue;

bool prints_results(resources given)
{
    return !given.launch || given.launch->where.world->rank == 0;
}

/* Unless they are given, the GPUs go to as many tasks as there are, and what is left to ranks. */
static feint_status fit_resources(resources *given, int64_t tasks)
{
    if (given->launch)
        return resources_fit_launch(given);
    if (!given->jobs)
        given->jobs = MAX(given->gpus / MAX(given->ranks, 1), 1);
    given->jobs = MIN(given->jobs, tasks);
    if (!given->ranks)
        given->ranks = MAX(given->gpus / given->jobs, 1);
    return FEINT_OK;
}

/* `process` counts those on this machine. Without --gpus, each rank of a task has its own. */
static placement on_device(placement where, resources given, int64_t process)
{
    where.devices = (int32_t)given.gpus;
    where.device = (int32_t)(process % (given.gpus ? given.gpus : given.ranks));
    return where;
}

/* ---- In this process ---- */

static feint_status run_here(const task_list *tasks, resources given)
{
    placement where = given.launch ? given.launch->where : placement_alone();
    where = on_device(where, given, where.world->local_rank);
    for (size_t i = 0; i < json_array_size(tasks->items); i++) {
        json_t *item = json_array_get(tasks->items, i);
        FEINT_TRY(tasks->perform(tasks->context, where, item));
        if (tasks->show && prints_results(given))
            tasks->show(tasks->context, item, i);
    }
    return FEINT_OK;
}

feint_status on_all_ranks(feint_status (*act)(const void *context, resources given),
                          const void *context)
{
    launch all;
    feint_status status = launch_join(&all);
    if (status != FEINT_OK || !all.stage) {
        launch_leave(&all);
        return status == FEINT_OK ? act(context, (resources){0}) : status;
    }
    const feint_world *world = all.where.world;
    agreement agreed;
    agreement_begin(&agreed, world);
    all.where.world = &agreed.world;
    process_verbosity = world->rank == 0 ? PRINT_ALL : PRINT_NOTHING;
    const feint_status mine = act(context, (resources){.launch = &all});
    char *reason = text_copy(error_message());
    status = agreement_end(&agreed, mine);
    process_verbosity = PRINT_ALL;
    all.where.world = world;

    /* Rank 0's own reason, such as a gate that has tripped, needs no rank's name. */
    if (status != mine) {
        free(reason);
        reason = text_copy(error_message());
    }
    all.lost_contact = world_sum(world, &(double){0}, 1) != FEINT_OK;
    if (world->rank > 0 && !all.lost_contact)
        status = launch_follow(&all); /* until rank 0 leaves */
    else if (status != FEINT_OK)
        error_set("%s", reason);
    else if (all.lost_contact)
        status = FEINT_FAILED;
    free(reason);
    launch_leave(&all);
    return status;
}

/* ---- In a worker ---- */

static feint_status hand_back(const task_slot *slot, const json_t *item)
{
    if (fflush(stdout) != 0)
        return fail_errno(FEINT_FAILED, "write to", "standard output");
    char *text = json_dumps(item, JSON_COMPACT);
    if (!text)
        exit_out_of_memory();
    const int written = dprintf(slot->result, "%s", text);
    free(text);
    return written < 0 ? fail_errno(FEINT_FAILED, "hand back", "a worker's result") : FEINT_OK;
}

static feint_status work_on_task(const void *context, const feint_world *world)
{
    const task_slot *slot = context;
    const task_list *tasks = slot->queue->tasks;
    const resources given = slot->queue->given;
    json_t *item = json_array_get(tasks->items, (size_t)slot->task);
    process_verbosity = world->rank > 0  ? PRINT_NOTHING
                        : given.jobs > 1 ? PRINT_NO_PROGRESS
                                         : PRINT_ALL;
    if (world->ranks > 1)
        (void)signal(SIGPIPE, SIG_IGN); /* so that a closed output is no crash */
    agreement agreed;
    agreement_begin(&agreed, world);
    const placement where = {.threads = (int32_t)MAX(usable_cores() / given.jobs / given.ranks, 1),
                             .world = &agreed.world};
    const int64_t process = (slot - slot->queue->slots) * given.ranks + world->rank;
    feint_status status = tasks->perform(tasks->context, on_device(where, given, process), item);
    if (status == FEINT_OK && world->rank == 0)
        status = hand_back(slot, item);
    status = agreement_end(&agreed, status);
    /* The first to fail and exit has the others killed, so it lets them tidy up. */
    (void)world_sum(world, &(double){0}, 1);
    return status;
}

/* ---- The workers' parent ---- */

/* The first failure ends the tasks that are under way. */
static void note_status(task_queue *queue, int64_t task, feint_status status)
{
    if (status == FEINT_OK || queue->status != FEINT_OK)
        return;
    const char *name = json_text_at(json_array_get(queue->tasks->items, (size_t)task), "dir");
    queue->status = status;
    queue->reason = queue->count > 1 && name ? text_format("%s: %s", name, error_message())
                                             : text_copy(error_message());
    for (const task_slot *each = queue->slots; each < queue->slots + queue->given.jobs; each++)
        worker_group_signal(&each->workers, SIGTERM);
}

static feint_status start_task(task_queue *queue, task_slot *slot)
{
    slot->task = queue->started++;
    slot->result = memfd_create("feint-result", MFD_CLOEXEC);
    if (slot->result < 0)
        return fail_errno(FEINT_FAILED, "start", "a worker");
    const feint_status status =
        worker_group_fork(work_on_task, slot, (int32_t)queue->given.ranks, &slot->workers);
    if (status != FEINT_OK)
        close(slot->result);
    return status;
}

static feint_status take_result(task_queue *queue, task_slot *slot)
{
    FEINT_TRY(worker_group_finish(&slot->workers));
    const size_t length = (size_t)lseek(slot->result, 0, SEEK_END);
    void *text = mmap(NULL, length, PROT_READ, MAP_PRIVATE, slot->result, 0);
    if (text == MAP_FAILED)
        return fail_errno(FEINT_FAILED, "read", "a worker's result");
    json_t *item = json_loadb(text, length, JSON_ALLOW_NUL, NULL);
    munmap(text, length);
    if (!item)
        return fail(FEINT_FAILED, "a worker's result cannot be read");
    json_array_set_new(queue->tasks->items, (size_t)slot->task, item);
    queue->is_done[slot->task] = true;
    return FEINT_OK;
}

static void tend_slot(task_queue *queue, task_slot *slot)
{
    if (slot->task != NO_TASK && worker_group_has_ended(&slot->workers)) {
        note_status(queue, slot->task, take_result(queue, slot));
        close(slot->result);
        slot->task = NO_TASK;
        queue->running--;
    }
    if (slot->task != NO_TASK || queue->started == queue->count || queue->status != FEINT_OK)
        return;
    const feint_status status = start_task(queue, slot);
    note_status(queue, slot->task, status);
    slot->task = status == FEINT_OK ? slot->task : NO_TASK;
    queue->running += status == FEINT_OK;
}

static void run_queue(task_queue *queue)
{
    const task_list *tasks = queue->tasks;
    progress bar = progress_begin("all runs", "runs", queue->count);
    do {
        nanosleep(&(struct timespec){.tv_nsec = queue->running ? POLL_NANOSECONDS : 0}, NULL);
        if (stop_requested())
            note_status(queue, NO_TASK, fail(STATUS_STOPPED, "stopped by a signal"));
        for (int64_t i = 0; i < queue->given.jobs; i++)
            tend_slot(queue, &queue->slots[i]);
        for (; queue->shown < queue->count && queue->is_done[queue->shown]; queue->shown++) {
            progress_end(&bar);
            if (tasks->show)
                tasks->show(tasks->context, json_array_get(tasks->items, (size_t)queue->shown),
                            (size_t)queue->shown);
        }
        if (queue->given.jobs > 1)
            progress_show(&bar, queue->started - queue->running, NULL);
    } while (queue->running > 0);
    progress_end(&bar);
}

feint_status tasks_run(const task_list *tasks, resources given)
{
    const int64_t count = (int64_t)json_array_size(tasks->items);
    FEINT_TRY(fit_resources(&given, count));
    if (given.launch || given.jobs * given.ranks == 1)
        return run_here(tasks, given);

    task_queue queue = {.tasks = tasks,
                        .given = given,
                        .slots = allocate(given.jobs, sizeof *queue.slots),
                        .is_done = allocate(count, sizeof *queue.is_done),
                        .count = count};
    for (int64_t i = 0; i < given.jobs; i++)
        queue.slots[i] = (task_slot){.queue = &queue, .task = NO_TASK};
    drop_thread_binding();
    catch_stop_signals();
    run_queue(&queue);
    if (queue.status != FEINT_OK)
        error_set("%s", queue.reason);
    free(queue.reason);
    free(queue.is_done);
    free(queue.slots);
    return queue.status;
}
