#include "check/isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

/* In memory that both processes share. */
typedef struct child_result {
    bool finished;
    feint_status status;
    char reason[4096];
    char trying[256];
    _Atomic double since; /* when it began to try that */
} child_result;

static child_result *shared;

void now_trying(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(shared->trying, sizeof shared->trying, format, arguments);
    va_end(arguments);
    shared->since = seconds_now();
}

static _Noreturn void run_child(feint_status (*task)(void *), void *context, int output)
{
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    shared->status = task(context);
    (void)snprintf(shared->reason, sizeof shared->reason, "%s", error_message());
    shared->finished = true;
    (void)fflush(NULL);
    _exit(EXIT_SUCCESS);
}

/* Keeps the start of what the child prints. False if it tries one thing for too long. */
static bool read_output(double seconds, int from, char *text, size_t room)
{
    size_t kept = 0;
    for (double left; (left = shared->since + seconds - seconds_now()) > 0;) {
        if (poll(&(struct pollfd){from, POLLIN, 0}, 1, (int)MIN(left * 1000 + 1, 1000)) <= 0)
            continue;
        char chunk[4096];
        const ssize_t count = read(from, chunk, sizeof chunk);
        if (count <= 0)
            return true;
        const size_t taken = MIN((size_t)count, room - 1 - kept);
        memcpy(text + kept, chunk, taken);
        kept += taken;
    }
    return false;
}

static feint_status await(pid_t child, int output, double seconds)
{
    char printed[1024] = "";
    const bool ended = read_output(seconds, output, printed, sizeof printed);
    if (!ended)
        kill(child, SIGKILL);
    int how = 0;
    while (waitpid(child, &how, 0) < 0 && errno == EINTR)
        continue;
    for (size_t length = strlen(printed); length > 0 && printed[length - 1] == '\n';)
        printed[--length] = '\0';

    if (!ended)
        return fail(STATUS_HUNG, "it hung: there was no answer within %g s", seconds);
    if (WIFSIGNALED(how))
        return fail(FEINT_FAILED, "it crashed (%s)", strsignal(WTERMSIG(how)));
    if (!shared->finished) /* plugins/crash.c has said why, if it could */
        return fail(FEINT_FAILED, "%s", *printed ? printed : "it ended the process");
    if (shared->status == FEINT_OK && *printed) {
        *shared->trying = '\0';
        return fail(FEINT_FAILED, "it printed '%s'; use feint_say", printed);
    }
    return fail(shared->status, "%.*s", (int)sizeof shared->reason, shared->reason);
}

static feint_status fork_and_await(feint_status (*task)(void *), void *context, double seconds)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(FEINT_FAILED, "make", "a pipe");
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        run_child(task, context, ends[1]);
    close(ends[1]);
    const feint_status status =
        child < 0 ? fail_errno(FEINT_FAILED, "start", "a process") : await(child, ends[0], seconds);
    close(ends[0]);
    return status;
}

feint_status isolate(feint_status (*task)(void *context), void *context, double seconds)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return fail_errno(FEINT_FAILED, "map", "shared memory");
    shared->since = seconds_now();
    const feint_status status = fork_and_await(task, context, seconds);
    if (status != FEINT_OK && *shared->trying)
        error_set("%.*s: %s", (int)sizeof shared->trying, shared->trying, error_message());
    munmap(shared, sizeof *shared);
    return status;
}
