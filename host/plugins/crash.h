/* Names the plugin that was running when the process crashed, or that called exit(). */
#ifndef PLUGINS_CRASH_H
#define PLUGINS_CRASH_H

#include <stdbool.h>
#include <time.h>

/* Such a process writes one line to the file descriptor, and ends with status 1. A crash outside
 * any plugin takes its usual course. */
void report_crashes_to(int file);

/* Ends a process that may be stuck. It starts zeroed. */
typedef struct exit_timer {
    timer_t id;
    bool exists;
    const char *volatile reason;
} exit_timer;

/* In `seconds`, writes `reason` there and exits with status 1. Another call replaces both. Until it
 * is cancelled, the timer must not move, and `reason` must last. */
void exit_timer_set(exit_timer *timer, double seconds, const char *reason);
void exit_timer_cancel(exit_timer *timer);

#endif
