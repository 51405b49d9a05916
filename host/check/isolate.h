/* Runs code that may crash, exit, print or hang in a process of its own. */
#ifndef CHECK_ISOLATE_H
#define CHECK_ISOLATE_H

#include <feint/abi.h>

enum { STATUS_HUNG = 76 };

/* Gives the task's status and reason; or a failure that says how its process went wrong. The task
 * need free nothing. Its own reason is error_message() even if it succeeds, so it can leave an
 * answer there. The caller has no other threads. */
feint_status isolate(feint_status (*task)(void *context), void *context, double seconds);

/* Within a task: what it does from now on, which is added to the reason for any failure. Its
 * `seconds` start again. */
FEINT_PRINTF(1, 2) void now_trying(const char *format, ...);

#endif
