/* Failure in the host: a function returns a status, and leaves the reason here. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <feint/abi.h>

/* The host's own statuses, beyond those of the ABI. */
enum {
    STATUS_STOPPED = 75,  /* a signal asked the run to save and stop */
    STATUS_VERDICT = 3,   /* an audit gave a verdict that --fail-on names */
    STATUS_DISK_FULL = 4, /* no other run can succeed either */
};

/* Sets the reason and yields `status`. The arguments may include error_message(). */
#define fail(status, ...) (error_set(__VA_ARGS__), (status))

FEINT_PRINTF(1, 2) void error_set(const char *format, ...);

/* Fails with "cannot `action` `path`: " and errno's text; a full disk gets its own status. */
#define fail_errno(status, action, path)                                                           \
    (error_set_errno(action, path) ? STATUS_DISK_FULL : (status))

int error_set_errno(const char *action, const char *path);

/* The latest reason. */
const char *error_message(void);

/* How many reasons have been set. */
uint64_t error_count(void);

/* Prints a line on standard error, with control characters made harmless. */
FEINT_PRINTF(1, 2) void tell(const char *format, ...);

#endif
