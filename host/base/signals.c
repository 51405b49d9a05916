#include "base/signals.h"

#include <stddef.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGUSR1, 0};
static volatile sig_atomic_t requested;

static void request_stop(int number)
{
    (void)number;
    requested = 1;
}

static sigset_t change_mask(int how)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    for (const int *number = stop_signals; *number; number++)
        sigaddset(&signals, *number);
    sigprocmask(how, &signals, &before);
    return before;
}

void catch_stop_signals(void)
{
    const struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    for (const int *number = stop_signals; *number; number++)
        sigaction(*number, &action, NULL);
    change_mask(SIG_UNBLOCK);
}

sigset_t block_stop_signals(void)
{
    return change_mask(SIG_BLOCK);
}

bool stop_requested(void)
{
    return requested;
}
