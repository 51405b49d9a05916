#include "plugins/crash.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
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

static const char *volatile timeout_message;

static void on_timeout(int number)
{
    (void)number;
    const ssize_t written = write(report_file, timeout_message, strlen(timeout_message));
    (void)written;
    _exit(EXIT_FAILURE);
}

void exit_after(unsigned seconds, const char *line)
{
    alarm(0);
    if (seconds == 0)
        return;
    timeout_message = line;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timeout}, NULL);
    alarm(seconds);
}
