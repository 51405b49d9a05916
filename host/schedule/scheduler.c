#include "schedule/scheduler.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/machine.h"
#include "base/progress.h"
#include "base/signals.h"
#include "schedule/job_folder.h"
#include "schedule/worker_group.h"
#include "store/record.h"
#include "store/results.h"

enum { SECONDS_BETWEEN_RESULTS = 10 };

typedef enum state { WAITING, RUNNING, DONE, FAILED } state;

/* Holds one running job. */
typedef struct job_slot {
    int64_t job; /* or -1 */
    int lock;
    run_task task;
    worker_group workers; /* unless a launcher's ranks do the work */
    double began;
} job_slot;

typedef struct scheduler {
    const plan *plan;
    resources given;
    int32_t threads; /* for each rank of a job */
    state *states;
    int64_t first_waiting, finished, failures;
    LIST(job_slot) slots;
    int64_t running;
    feint_status status;
    bool reported_waiting, signalled_workers;
    progress bar;
} scheduler;

/* A signal may have reached only one of a launcher's ranks. */
static bool should_stop(const scheduler *s)
{
    const launch *all = s->given.launch;
    return stop_requested() || s->status == STATUS_DISK_FULL ||
           (all && (all->lost_contact || s->status == STATUS_STOPPED));
}

static int severity(feint_status status)
{
    static const feint_status order[] = {FEINT_OK, FEINT_FAILED, FEINT_BAD_INPUT, STATUS_STOPPED,
                                         STATUS_DISK_FULL};
    for (int i = 0; i < COUNT_OF(order); i++)
        if (order[i] == status)
            return i;
    return 1;
}

static void record_outcome(scheduler *s, int64_t index, feint_status status)
{
    s->states[index] = status == FEINT_OK ? DONE : FAILED;
    s->finished++;
    if (severity(status) > severity(s->status))
        s->status = status;
    if (status != FEINT_OK && status != STATUS_STOPPED) {
        s->failures++;
        tell("%s: failed: %s", s->plan->jobs.items[index].label, error_message());
    }
}

static void tell_done(const scheduler *s, const job_slot *from)
{
    const job *done = &s->plan->jobs.items[from->job];
    json_t *record;
    pool memory = {0};
    if (record_read(done->folder, &record) == FEINT_OK) {
        json_t *values = json_object_get(
            json_object_get(record_scores(record, done->scoring.hex), "metrics"), "test");
        tell("[%" PRId64 "/%" PRId64 "] %s: done in %.1f s%s%s", s->finished, s->plan->jobs.count,
             done->label, seconds_now() - from->began, json_object_size(values) ? "; test" : "",
             main_values_text(values, &memory));
    }
    json_decref(record);
    pool_free(&memory);
}

/* Ends the job in a slot, whose folder is still locked. */
static void release_slot(scheduler *s, job_slot *from, feint_status status)
{
    record_outcome(s, from->job, status);
    if (status == FEINT_OK)
        tell_done(s, from);
    else if (status != STATUS_STOPPED && status != STATUS_DISK_FULL)
        record_failure(s->plan->jobs.items[from->job].folder, error_message());
    close(from->lock);
    from->job = -1;
    s->running--;
}

static feint_status begin_job(scheduler *s, job_slot *into)
{
    const job *planned = &s->plan->jobs.items[into->job];
    const job *baseline = planned->baseline < 0 ? NULL : &s->plan->jobs.items[planned->baseline];
    FEINT_TRY(job_prepare(planned));
    if (baseline && s->states[planned->baseline] == FAILED)
        return fail(FEINT_FAILED, "its baseline, %s, failed", baseline->label);
    into->task = (run_task){
        .folder = planned->folder,
        .baseline = baseline ? baseline->folder : NULL,
        .label = planned->label,
        .shows_bar = s->slots.count == 1 || !s->bar.on_terminal,
        .where = {.threads = s->threads,
                  .device = (int32_t)((into - s->slots.items) * s->given.ranks),
                  .devices = (int32_t)s->given.gpus},
    };
    return s->given.launch ? FEINT_OK
                           : worker_group_start(&into->task, (int32_t)s->given.ranks, into->lock,
                                                &into->workers);
}

/* `*lock` is -1 if the job is done, or if another process holds its folder. */
static feint_status lock_job(const job *planned, work_left *left, int *lock)
{
    *lock = -1;
    FEINT_TRY(job_work(planned, left));
    if (*left == WORK_NONE)
        return FEINT_OK;
    FEINT_TRY(make_folders(planned->folder));
    FEINT_TRY(lock_folder(planned->folder, false, lock));
    const feint_status status = *lock < 0 ? FEINT_OK : job_work(planned, left);
    if (*lock >= 0 && (status != FEINT_OK || *left == WORK_NONE)) {
        close(*lock);
        *lock = -1;
    }
    return status;
}

/* The folder's lock would say so too, but a file system may have no locks. */
static bool is_in_use(const scheduler *s, const char *folder)
{
    for (const job_slot *each = s->slots.items; each < s->slots.items + s->slots.count; each++)
        if (each->job >= 0 && strcmp(s->plan->jobs.items[each->job].folder, folder) == 0)
            return true;
    return false;
}

static void try_job(scheduler *s, int64_t index)
{
    const job *planned = &s->plan->jobs.items[index];
    if ((planned->baseline >= 0 && s->states[planned->baseline] < DONE) ||
        is_in_use(s, planned->folder))
        return;
    work_left left;
    int lock;
    feint_status status = lock_job(planned, &left, &lock);
    if (status != FEINT_OK || left == WORK_NONE) {
        record_outcome(s, index, status);
        s->bar.done_before++;
    }
    if (lock < 0)
        return;

    job_slot *into = s->slots.items;
    while (into->job >= 0)
        into++;
    *into = (job_slot){.job = index, .lock = lock, .began = seconds_now()};
    s->states[index] = RUNNING;
    s->running++;
    if ((status = begin_job(s, into)) != FEINT_OK)
        release_slot(s, into, status);
}

static void fill_slots(scheduler *s)
{
    const int64_t count = s->plan->jobs.count, finished = s->finished;
    while (s->first_waiting < count && s->states[s->first_waiting] != WAITING)
        s->first_waiting++;
    for (int64_t i = s->first_waiting; i < count && s->running < s->slots.count && !should_stop(s);
         i++)
        if (s->states[i] == WAITING)
            try_job(s, i);
    if (s->running == 0 && s->finished == finished && finished < count && !should_stop(s) &&
        !s->reported_waiting) {
        tell("waiting for the runs that another process holds in %s", s->plan->folder);
        s->reported_waiting = true;
    }
}

static void collect_workers(scheduler *s, const sigset_t *child_ended)
{
    const bool stopping = should_stop(s) && !s->signalled_workers;
    for (job_slot *each = s->slots.items; stopping && each < s->slots.items + s->slots.count;
         each++)
        if (each->job >= 0)
            worker_group_signal(&each->workers, SIGTERM);
    s->signalled_workers |= stopping;

    sigtimedwait(child_ended, NULL, &(struct timespec){.tv_nsec = 200000000});
    for (job_slot *each = s->slots.items; each < s->slots.items + s->slots.count; each++)
        if (each->job >= 0 && worker_group_has_ended(&each->workers))
            release_slot(s, each, worker_group_finish(&each->workers));
}

/* Under a launcher there is one slot, and this process is rank 0 of its job. */
static void lead_job(scheduler *s)
{
    job_slot *only = s->slots.items;
    release_slot(s, only,
                 launch_lead(s->given.launch, s->plan->jobs.items[only->job].run, only->task));
}

static void run_jobs(scheduler *s)
{
    sigset_t child_ended, before;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, &before);

    double next_results = seconds_now() + SECONDS_BETWEEN_RESULTS;
    int64_t finished_in_results = 0;
    for (;;) {
        fill_slots(s);
        if (s->running == 0 && (s->finished == s->plan->jobs.count || should_stop(s)))
            break;
        if (s->given.launch && s->running > 0)
            lead_job(s);
        else
            collect_workers(s, &child_ended);
        if (s->slots.count > 1 && s->bar.on_terminal)
            progress_show(&s->bar, s->finished, NULL);
        if (s->finished > finished_in_results && seconds_now() >= next_results) {
            results_rebuild(s->plan->folder, NULL); /* the last rebuild reports any failure */
            finished_in_results = s->finished;
            next_results = seconds_now() + SECONDS_BETWEEN_RESULTS;
        }
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

feint_status schedule(const plan *work, resources given)
{
    const int32_t cores = usable_cores();
    int64_t slots = resources_count_slots(&given, work, cores);
    FEINT_TRY(resources_fit_device_memory(&given, work, &slots));
    if (slots > 1)
        drop_thread_binding();
    scheduler s = {.plan = work,
                   .given = given,
                   .states = allocate(work->jobs.count, sizeof(state)),
                   .bar = progress_begin(work->name, "runs", work->jobs.count)};
    while (s.slots.count < slots)
        LIST_PUSH(s.slots, (job_slot){.job = -1});
    s.threads = (int32_t)MAX(cores / MAX(s.slots.count * given.ranks, 1), 1);
    run_jobs(&s);
    progress_end(&s.bar);
    free(s.slots.items);
    free(s.states);

    if (s.status == STATUS_DISK_FULL)
        return fail(s.status, "the disk is full; make room, and the same command resumes");
    if (given.launch && given.launch->lost_contact)
        return fail(FEINT_FAILED, "the ranks have lost touch; the same command resumes");
    if (s.status == STATUS_STOPPED || s.finished < work->jobs.count)
        return fail(STATUS_STOPPED, "saved and stopped; the same command resumes");
    if (s.status != FEINT_OK)
        return fail(s.status,
                    "%" PRId64 " of %" PRId64 " runs failed; the same command retries them",
                    s.failures, work->jobs.count);
    return FEINT_OK;
}
