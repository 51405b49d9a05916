#include "schedule/scheduler.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/progress.h"
#include "base/signals.h"
#include "schedule/crew.h"
#include "store/record.h"
#include "store/results.h"

enum { SECONDS_BETWEEN_RESULTS = 10 };

typedef enum state { WAITING, RUNNING, DONE, FAILED } state;

/* A place for one running job. */
typedef struct seat {
    int64_t job; /* or -1 */
    int lock;
    assignment task;
    crew crew; /* unless a launcher's ranks do the work */
    double began;
} seat;

typedef struct scheduler {
    const plan *plan;
    resources given;
    int32_t threads; /* for each rank of a job */
    state *states;
    int64_t first_waiting, settled, failures;
    LIST(seat) seats;
    int64_t running;
    feint_status status;
    bool said_that_it_waits, told_workers_to_stop;
    progress bar;
} scheduler;

/* A signal may have reached only one of a launcher's ranks. */
static bool is_ending(const scheduler *s)
{
    const launch *all = s->given.launch;
    return stop_requested() || s->status == STATUS_DISK_FULL ||
           (all && (all->is_broken || s->status == STATUS_STOPPED));
}

static int gravity(feint_status status)
{
    static const feint_status order[] = {FEINT_OK, FEINT_FAILED, FEINT_BAD_INPUT, STATUS_STOPPED,
                                         STATUS_DISK_FULL};
    for (int i = 0; i < COUNT_OF(order); i++)
        if (order[i] == status)
            return i;
    return 1;
}

static void settle(scheduler *s, int64_t index, feint_status status)
{
    s->states[index] = status == FEINT_OK ? DONE : FAILED;
    s->settled++;
    if (gravity(status) > gravity(s->status))
        s->status = status;
    if (status != FEINT_OK && status != STATUS_STOPPED) {
        s->failures++;
        tell("%s: failed: %s", s->plan->jobs.items[index].label, error_message());
    }
}

static void tell_done(const scheduler *s, const seat *from)
{
    const job *done = &s->plan->jobs.items[from->job];
    json_t *record;
    pool memory = {0};
    if (record_read(done->folder, &record) == FEINT_OK) {
        json_t *values = json_object_get(
            json_object_get(record_scores(record, done->scoring.hex), "metrics"), "test");
        tell("[%" PRId64 "/%" PRId64 "] %s: done in %.1f s%s%s", s->settled, s->plan->jobs.count,
             done->label, seconds_now() - from->began, json_object_size(values) ? "; test" : "",
             main_values_text(values, &memory));
    }
    json_decref(record);
    pool_free(&memory);
}

/* Ends the job in a seat, whose folder is still locked. */
static void vacate(scheduler *s, seat *from, feint_status status)
{
    settle(s, from->job, status);
    if (status == FEINT_OK)
        tell_done(s, from);
    else if (status != STATUS_STOPPED && status != STATUS_DISK_FULL)
        record_failure(s->plan->jobs.items[from->job].folder, error_message());
    close(from->lock);
    from->job = -1;
    s->running--;
}

static int32_t first_device(const scheduler *s, const seat *of)
{
    const int64_t groups = MAX(s->given.gpus / s->given.ranks, 1);
    return (int32_t)((of - s->seats.items) % groups * s->given.ranks);
}

static feint_status begin_job(scheduler *s, seat *into)
{
    const job *planned = &s->plan->jobs.items[into->job];
    const job *baseline = planned->baseline < 0 ? NULL : &s->plan->jobs.items[planned->baseline];
    FEINT_TRY(job_prepare(planned));
    if (baseline && s->states[planned->baseline] == FAILED)
        return fail(FEINT_FAILED, "its baseline, %s, failed", baseline->label);
    into->task = (assignment){
        .folder = planned->folder,
        .baseline = baseline ? baseline->folder : NULL,
        .label = planned->label,
        .shows_bar = s->seats.count == 1,
        .where = {.threads = s->threads, .device = first_device(s, into)},
    };
    return s->given.launch
               ? FEINT_OK
               : crew_start(&into->task, (int32_t)s->given.ranks, into->lock, &into->crew);
}

/* `*lock` is -1 if the job is done, or if another holds its folder. */
static feint_status claim(const job *planned, work_left *left, int *lock)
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

static void try_job(scheduler *s, int64_t index)
{
    const job *planned = &s->plan->jobs.items[index];
    if (planned->baseline >= 0 && s->states[planned->baseline] < DONE)
        return;
    work_left left;
    int lock;
    feint_status status = claim(planned, &left, &lock);
    if (status != FEINT_OK || left == WORK_NONE) {
        settle(s, index, status);
        s->bar.done_before++;
    }
    if (lock < 0)
        return;

    seat *into = s->seats.items;
    while (into->job >= 0)
        into++;
    *into = (seat){.job = index, .lock = lock, .began = seconds_now()};
    s->states[index] = RUNNING;
    s->running++;
    if ((status = begin_job(s, into)) != FEINT_OK)
        vacate(s, into, status);
}

static void fill_seats(scheduler *s)
{
    const int64_t count = s->plan->jobs.count, settled = s->settled;
    while (s->first_waiting < count && s->states[s->first_waiting] != WAITING)
        s->first_waiting++;
    for (int64_t i = s->first_waiting; i < count && s->running < s->seats.count && !is_ending(s);
         i++)
        if (s->states[i] == WAITING)
            try_job(s, i);
    if (s->running == 0 && s->settled == settled && settled < count && !is_ending(s) &&
        !s->said_that_it_waits) {
        tell("waiting for the runs that another process holds in %s", s->plan->folder);
        s->said_that_it_waits = true;
    }
}

static void collect_workers(scheduler *s, const sigset_t *child_ended)
{
    const bool stopping = is_ending(s) && !s->told_workers_to_stop;
    for (seat *each = s->seats.items; stopping && each < s->seats.items + s->seats.count; each++)
        if (each->job >= 0)
            crew_signal(&each->crew, SIGTERM);
    s->told_workers_to_stop |= stopping;

    sigtimedwait(child_ended, NULL, &(struct timespec){.tv_nsec = 200000000});
    for (seat *each = s->seats.items; each < s->seats.items + s->seats.count; each++)
        if (each->job >= 0 && crew_has_ended(&each->crew))
            vacate(s, each, crew_finish(&each->crew));
}

/* Under a launcher there is one seat, and this process is rank 0 of its job. */
static void lead_job(scheduler *s)
{
    seat *only = s->seats.items;
    vacate(s, only, launch_lead(s->given.launch, s->plan->jobs.items[only->job].run, only->task));
}

static void work_through(scheduler *s)
{
    sigset_t child_ended, before;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, &before);

    double next_results = seconds_now() + SECONDS_BETWEEN_RESULTS;
    int64_t settled_in_results = 0;
    for (;;) {
        fill_seats(s);
        if (s->running == 0 && (s->settled == s->plan->jobs.count || is_ending(s)))
            break;
        if (s->given.launch && s->running > 0)
            lead_job(s);
        else
            collect_workers(s, &child_ended);
        if (s->seats.count > 1 && s->bar.on_terminal)
            progress_show(&s->bar, s->settled, NULL);
        if (s->settled > settled_in_results && seconds_now() >= next_results) {
            results_rebuild(s->plan->folder, NULL); /* the last rebuild reports any failure */
            settled_in_results = s->settled;
            next_results = seconds_now() + SECONDS_BETWEEN_RESULTS;
        }
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

feint_status schedule(const plan *work, resources given)
{
    const int32_t cores = placement_alone().threads;
    scheduler s = {.plan = work,
                   .given = given,
                   .states = allocate(work->jobs.count, sizeof(state)),
                   .bar = progress_begin(work->name, "runs", work->jobs.count)};
    for (int64_t seats = resources_count_seats(&given, work, cores); seats > 0; seats--)
        LIST_PUSH(s.seats, (seat){.job = -1});
    s.threads = (int32_t)MAX(cores / MAX(s.seats.count * given.ranks, 1), 1);
    work_through(&s);
    progress_end(&s.bar);
    free(s.seats.items);
    free(s.states);

    if (s.status == STATUS_DISK_FULL)
        return fail(s.status, "the disk is full; make room, and the same command resumes");
    if (given.launch && given.launch->is_broken)
        return fail(FEINT_FAILED, "the ranks have lost touch; the same command resumes");
    if (s.status == STATUS_STOPPED || s.settled < work->jobs.count)
        return fail(STATUS_STOPPED, "saved and stopped; the same command resumes");
    if (s.status != FEINT_OK)
        return fail(s.status,
                    "%" PRId64 " of %" PRId64 " runs failed; the same command retries them",
                    s.failures, work->jobs.count);
    return FEINT_OK;
}
