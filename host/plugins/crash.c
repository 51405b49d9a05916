#include "plugins/crash.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "plugins/stage.h"

static const struct {
    int number;
    const char *event;
} crashes[] = {
    {SIGSEGV, "crashed (SIGSEGV)"},
    {SIGBUS, "crashed (SIGBUS; was a file of weights overwritten while in use?)"},
    {SIGILL, "crashed (SIGILL)"},
    {SIGFPE, "crashed (SIGFPE)"},
    {SIGABRT, "aborted (SIGABRT)"},
    {SIGTRAP, "crashed (SIGTRAP)"},
};

static int report_file = -1;
static struct sigaction previous_actions[COUNT_OF(crashes)];

/* Names the running plugin and exits. Returns only if none is running. */
static void report_running_plugin(const char *event)
{
    const stage *running = stage_running();
    if (!running)
        return;
    const feint_plugin *about = running->plugin->about;
    const char *parts[] = {"the ", about->kind, " plugin '",           about->name, "' ",
                           event,  "; it is ",  running->plugin->path, "\n"};
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (write(report_file, parts[i], strlen(parts[i])) < 0)
            break;
    _exit(EXIT_FAILURE);
}

static void on_crash(int number)
{
    for (int i = 0; i < COUNT_OF(crashes); i++) {
        if (crashes[i].number == number) {
            report_running_plugin(crashes[i].event);
            sigaction(number, &previous_actions[i], NULL);
        }
    }
    (void)raise(number);
}

static void on_exit_call(void)
{
    report_running_plugin("called exit()");
}

void report_crashes_to(int file)
{
    const bool installed = report_file >= 0;
    report_file = file;
    if (installed)
        return;
    /* Its own stack lets the handler run when a plugin has overflowed the usual one. */
    static char stack[1 << 16];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (int i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i].number, &action, &previous_actions[i]);
    (void)atexit(on_exit_call);
}

/* It then repeats each second, so that an overrun shows a signal that has waited. */
static void start_timer(const exit_timer *timer, int64_t milliseconds)
{
    const struct itimerspec when = {
        .it_value = {.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000},
        .it_interval = {.tv_sec = 1}};
    timer_settime(timer->id, 0, &when, NULL);
}

static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    const exit_timer *timer = info->si_value.sival_ptr;
    if (info->si_code == SI_TIMER && info->si_overrun > 0) {
        start_timer(timer, 1000); /* the process was suspended, and need not be stuck */
        return;
    }
    const char *reason = info->si_code == SI_TIMER ? timer->reason : "ended by SIGALRM";
    const struct iovec line[] = {{(char *)reason, strlen(reason)}, {"\n", 1}};
    const ssize_t written = writev(report_file, line, COUNT_OF(line));
    (void)written;
    _exit(EXIT_FAILURE);
}

void exit_timer_set(exit_timer *timer, double seconds, const char *reason)
{
    timer->reason = reason;
    if (!timer->exists) {
        const struct sigaction action = {.sa_sigaction = on_timer,
                                         .sa_flags = SA_SIGINFO | SA_RESTART};
        struct sigevent event = {
            .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM, .sigev_value.sival_ptr = timer};
        sigaction(SIGALRM, &action, NULL);
        if (timer_create(CLOCK_MONOTONIC, &event, &timer->id) != 0)
            exit_out_of_memory();
        timer->exists = true;
    }
    start_timer(timer, (int64_t)MAX(MIN(seconds, 1e9) * 1000, 1));
}

void exit_timer_cancel(exit_timer *timer)
{
    if (timer->exists)
        timer_delete(timer->id);
    timer->exists = false;
}
