#include "schedule/scheduler.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/progress.h"
#include "base/signals.h"
#include "schedule/worker.h"
#include "store/record.h"
#include "store/results.h"

enum { SECONDS_BETWEEN_RESULTS = 10 };

typedef enum state { WAITING, RUNNING, DONE, FAILED } state;

/* A place for one running job. */
typedef struct seat {
    int64_t job; /* or -1 */
    int lock;
    worker worker;
    double began;
} seat;

typedef struct scheduler {
    const plan *plan;
    int64_t gpus;
    int32_t threads; /* for each job */
    state *states;
    int64_t first_waiting, settled, failures;
    LIST(seat) seats;
    int64_t running;
    feint_status status;
    bool said_that_it_waits, told_workers_to_stop;
    progress bar;
} scheduler;

/* Counted from all jobs, not from those left, so that a resumed run gets the same threads. */
static int64_t count_seats(const plan *work, resources given, int32_t cores)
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
    int64_t seats = given.gpus ? given.gpus : MIN(cores / threads, memory / bytes);
    seats = MIN(given.jobs ? given.jobs : seats, work->jobs.count);
    return MAX(seats, 1);
}

static bool is_ending(const scheduler *s)
{
    return stop_requested() || s->status == STATUS_DISK_FULL;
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

static feint_status launch(scheduler *s, seat *into)
{
    const job *planned = &s->plan->jobs.items[into->job];
    const job *baseline = planned->baseline < 0 ? NULL : &s->plan->jobs.items[planned->baseline];
    FEINT_TRY(job_prepare(planned));
    if (baseline && s->states[planned->baseline] == FAILED)
        return fail(FEINT_FAILED, "its baseline, %s, failed", baseline->label);
    const assignment task = {
        .folder = planned->folder,
        .baseline = baseline ? baseline->folder : NULL,
        .label = planned->label,
        .shows_bar = s->seats.count == 1,
        .where = {.threads = s->threads,
                  .device = s->gpus ? (int32_t)((into - s->seats.items) % s->gpus) : 0},
    };
    return worker_start(&task, into->lock, &into->worker);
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
    if ((status = launch(s, into)) != FEINT_OK)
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
            kill(each->worker.process, SIGTERM);
    s->told_workers_to_stop |= stopping;

    sigtimedwait(child_ended, NULL, &(struct timespec){.tv_nsec = 200000000});
    for (seat *each = s->seats.items; each < s->seats.items + s->seats.count; each++) {
        int wait_status;
        if (each->job >= 0 && waitpid(each->worker.process, &wait_status, WNOHANG) > 0)
            vacate(s, each, worker_finish(&each->worker, wait_status));
    }
}

static void work_through(scheduler *s)
{
    sigset_t child_ended, before;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    (void)signal(SIGCHLD, SIG_DFL); /* if it came ignored, children would leave no status */
    sigprocmask(SIG_BLOCK, &child_ended, &before);

    double next_results = seconds_now() + SECONDS_BETWEEN_RESULTS;
    int64_t settled_in_results = 0;
    for (;;) {
        fill_seats(s);
        if (s->running == 0 && (s->settled == s->plan->jobs.count || is_ending(s)))
            break;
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
                   .gpus = given.gpus,
                   .states = allocate(work->jobs.count, sizeof(state)),
                   .bar = progress_begin(work->name, "runs", work->jobs.count)};
    for (int64_t seats = count_seats(work, given, cores); seats > 0; seats--)
        LIST_PUSH(s.seats, (seat){.job = -1});
    s.threads = (int32_t)MAX(cores / MAX(s.seats.count, 1), 1);
    work_through(&s);
    progress_end(&s.bar);
    free(s.seats.items);
    free(s.states);

    if (s.status == STATUS_DISK_FULL)
        return fail(s.status, "the disk is full; make room, and the same command resumes");
    if (s.status == STATUS_STOPPED || s.settled < work->jobs.count)
        return fail(STATUS_STOPPED, "saved and stopped; the same command resumes");
    if (s.status != FEINT_OK)
        return fail(s.status,
                    "%" PRId64 " of %" PRId64 " runs failed; the same command retries them",
                    s.failures, work->jobs.count);
    return FEINT_OK;
}
