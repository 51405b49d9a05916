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
#include "base/signals.h"
#include "plugins/crash.h"

/* Its arguments. */
enum { FOLDER, BASELINE, LABEL, SHOWS_BAR, THREADS, DEVICE, REASON_FILE, ARGUMENT_COUNT };

/* Between fork and exec. */
_Noreturn static void become_worker(pid_t parent, const int *shared_files, const char *const *words)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
        for (; *shared_files >= 0; shared_files++)
            fcntl(*shared_files, F_SETFD, 0);
        /* This very program, even if its file has been replaced since. */
        execv("/proc/self/exe", (char *const *)words);
    }
    _exit(EXIT_FAILURE);
}

feint_status worker_start(const assignment *task, int lock, worker *started)
{
    started->reason = memfd_create("feint-reason", MFD_CLOEXEC);
    if (started->reason < 0)
        return fail_errno(FEINT_FAILED, "start a worker for", task->folder);
    pool memory = {0};
    const char *words[2 + ARGUMENT_COUNT + 1] = {program_path(), WORKER_COMMAND};
    const char **arguments = words + 2;
    arguments[FOLDER] = task->folder;
    arguments[BASELINE] = task->baseline ? task->baseline : "";
    arguments[LABEL] = task->label;
    arguments[SHOWS_BAR] = task->shows_bar ? "1" : "0";
    arguments[THREADS] = pool_format(&memory, "%d", task->where.threads);
    arguments[DEVICE] = pool_format(&memory, "%d", task->where.device);
    arguments[REASON_FILE] = pool_format(&memory, "%d", started->reason);

    const pid_t parent = getpid();
    const sigset_t before = block_stop_signals();
    started->process = fork();
    if (started->process == 0)
        become_worker(parent, (const int[]){started->reason, lock, -1}, words);
    const feint_status status = started->process < 0
                                    ? fail_errno(FEINT_FAILED, "start a worker for", task->folder)
                                    : FEINT_OK;
    sigprocmask(SIG_SETMASK, &before, NULL);
    pool_free(&memory);
    if (status != FEINT_OK)
        close(started->reason);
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
    if (status == FEINT_OK)
        return FEINT_OK;
    if (length <= 0)
        return fail(FEINT_FAILED, "its process ended with status %d", status);
    return fail(status, "%s", reason);
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int worker_main(int count, char **arguments)
{
    if (count != ARGUMENT_COUNT)
        return FEINT_BAD_INPUT;
    const int reason = number(arguments[REASON_FILE]);
    prctl(PR_SET_NAME, "feint");
    report_crashes_to(reason);
    catch_stop_signals();
    const feint_status status = execute_run(&(assignment){
        .folder = arguments[FOLDER],
        .baseline = *arguments[BASELINE] ? arguments[BASELINE] : NULL,
        .label = arguments[LABEL],
        .shows_bar = number(arguments[SHOWS_BAR]),
        .where = {number(arguments[THREADS]), number(arguments[DEVICE]), &lone_world},
    });
    if (status != FEINT_OK && write(reason, error_message(), strlen(error_message())) < 0)
        tell("%s", error_message());
    return status;
}
