#include "schedule/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/signals.h"
#include "plugins/crash.h"
#include "ranks/shared_memory.h"

/* The order of a worker's command-line arguments. */
enum {
    FOLDER,
    BASELINE,
    LABEL,
    SHOWS_BAR,
    THREADS,
    DEVICE,
    RANK,
    RANKS,
    SHARED_MEMORY,
    REASON_FILE,
    ARGUMENT_COUNT
};

/* In the child, `started->process` is 0 and stop signals are blocked. */
static feint_status fork_worker(worker *started)
{
    const pid_t parent = getpid();
    (void)signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard exit statuses */
    const sigset_t before = block_stop_signals();
    started->reason = memfd_create("feint-reason", MFD_CLOEXEC);
    started->process = started->reason < 0 ? -1 : fork();
    if (started->process == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(EXIT_FAILURE);
        return FEINT_OK;
    }
    const feint_status status =
        started->process < 0 ? fail_errno(FEINT_FAILED, "start", "a worker") : FEINT_OK;
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (status != FEINT_OK && started->reason >= 0)
        close(started->reason);
    return status;
}

_Noreturn static void exec_worker(const run_task *task, worker_args args, int reason)
{
    pool memory = {0};
    const char *words[2 + ARGUMENT_COUNT + 1] = {program_path(), WORKER_COMMAND};
    const char **arguments = words + 2;
    const int32_t place = task->where.device + args.rank, devices = task->where.devices;
    arguments[FOLDER] = task->folder;
    arguments[BASELINE] = task->baseline ? task->baseline : "";
    arguments[LABEL] = task->label;
    arguments[SHOWS_BAR] = task->shows_bar ? "1" : "0";
    arguments[THREADS] = pool_format(&memory, "%d", task->where.threads);
    arguments[DEVICE] = pool_format(&memory, "%d", devices ? place % devices : place);
    arguments[RANK] = pool_format(&memory, "%d", args.rank);
    arguments[RANKS] = pool_format(&memory, "%d", args.ranks);
    arguments[SHARED_MEMORY] = pool_format(&memory, "%d", args.shared_memory);
    arguments[REASON_FILE] = pool_format(&memory, "%d", reason);

    for (const int *file = (const int[]){reason, args.lock, args.shared_memory, -1}; *file >= 0;
         file++)
        fcntl(*file, F_SETFD, 0);
    sched_setaffinity(0, sizeof(cpu_set_t), starting_cores());
    /* The running executable, even if its file has been replaced since it started. */
    execv("/proc/self/exe", (char *const *)words);
    _exit(EXIT_FAILURE);
}

feint_status worker_start(const run_task *task, worker_args args, worker *started)
{
    FEINT_TRY(fork_worker(started));
    if (started->process == 0)
        exec_worker(task, args, started->reason);
    return FEINT_OK;
}

/* Success is written as one NUL, so that a plugin's exit(0) is not mistaken for it. */
static feint_status write_reason(int file, feint_status status)
{
    const char *reason = status == FEINT_OK ? "" : error_message();
    if (write(file, reason, strlen(reason) + 1) < 0)
        tell("%s", reason);
    return status;
}

static feint_status call_as_rank(worker_body *body, const void *context, worker_args args)
{
    shared_memory_world shared;
    if (args.ranks == 1)
        return body(context, &lone_world);
    FEINT_TRY(shared_memory_join(args.shared_memory, args.rank, args.ranks, &shared));
    return body(context, &shared.world);
}

/* The worker's side. Gives the exit status. */
static int work(worker_body *body, const void *context, worker_args args, int reason)
{
    report_crashes_to(reason);
    catch_stop_signals();
    return write_reason(reason, call_as_rank(body, context, args));
}

feint_status worker_fork(worker_body *body, const void *context, worker_args args, worker *started)
{
    (void)fflush(stdout); /* or both would print what is buffered */
    FEINT_TRY(fork_worker(started));
    if (started->process == 0)
        _exit(work(body, context, args, started->reason));
    return FEINT_OK;
}

static feint_status try_device(const section *backend, int32_t number, int64_t *free_bytes)
{
    stage *instance = NULL;
    stage_context silent = {.quiet = true};
    device started;
    feint_status status = section_open(backend, &silent, &instance);
    if (status == FEINT_OK)
        status = device_start(instance, number, &started);
    if (status == FEINT_OK && FEINT_HAS(feint_backend, started.backend, free_memory) &&
        started.backend->free_memory)
        status = CALL(instance, started.backend->free_memory(instance->self, free_bytes));
    stage_close(instance);
    return status;
}

feint_status worker_try_device(const section *backend, int32_t number, int64_t *free_bytes)
{
    int64_t *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        exit_out_of_memory();
    *shared = INT64_MAX;
    worker child;
    feint_status status = fork_worker(&child);
    if (status == FEINT_OK && child.process == 0) {
        report_crashes_to(child.reason);
        _exit(write_reason(child.reason, try_device(backend, number, shared)));
    }
    if (status == FEINT_OK) {
        int wait_status = 0;
        waitpid(child.process, &wait_status, 0);
        status = worker_finish(&child, wait_status);
    }
    if (free_bytes)
        *free_bytes = *shared;
    munmap(shared, sizeof *shared);
    return status;
}

feint_status worker_finish(worker *ended, int wait_status)
{
    char reason[4096] = "";
    const ssize_t length = pread(ended->reason, reason, sizeof reason - 1, 0);
    close(ended->reason);
    if (length > 0 && reason[length - 1] == '\n')
        reason[length - 1] = '\0';

    if (WIFSIGNALED(wait_status))
        return fail(FEINT_FAILED, "its process was ended by signal %d (%s)%s",
                    WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)),
                    WTERMSIG(wait_status) == SIGKILL ? ", perhaps for lack of memory" : "");
    const int status = WEXITSTATUS(wait_status);
    if (status == FEINT_OK && length == 1)
        return FEINT_OK;
    if (status == FEINT_OK || !*reason)
        return fail(FEINT_FAILED, "its process ended with status %d", status);
    return fail(status, "%s", reason);
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static feint_status execute_rank(const void *context, const feint_world *world)
{
    char *const *arguments = context;
    return execute_run(&(run_task){
        .folder = arguments[FOLDER],
        .baseline = *arguments[BASELINE] ? arguments[BASELINE] : NULL,
        .label = arguments[LABEL],
        .shows_bar = number(arguments[SHOWS_BAR]),
        .where = {.threads = number(arguments[THREADS]),
                  .device = number(arguments[DEVICE]),
                  .world = world},
    });
}

int worker_main(int count, char **arguments)
{
    if (count != ARGUMENT_COUNT)
        return FEINT_BAD_INPUT;
    prctl(PR_SET_NAME, "feint");
    const worker_args args = {.rank = number(arguments[RANK]),
                              .ranks = number(arguments[RANKS]),
                              .shared_memory = number(arguments[SHARED_MEMORY])};
    return work(execute_rank, arguments, args, number(arguments[REASON_FILE]));
}
