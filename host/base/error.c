#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/verbosity.h"

enum { MESSAGE_BYTES = 4096 };

static char message[MESSAGE_BYTES];
static uint64_t count;

verbosity process_verbosity;

void error_set(const char *format, ...)
{
    char next[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(next, sizeof next, format, arguments);
    va_end(arguments);
    memcpy(message, next, strlen(next) + 1);
    count++;
}

int error_set_errno(const char *action, const char *path)
{
    const int cause = errno;
    error_set("cannot %s %s: %s", action, path, strerror(cause));
    return cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

const char *error_message(void)
{
    return message;
}

uint64_t error_count(void)
{
    return count;
}

void tell(const char *format, ...)
{
    if (process_verbosity == PRINT_NOTHING)
        return;
    char line[2 * MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    for (unsigned char *at = (unsigned char *)line; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* U+0080 to U+009F */
            at[0] = at[1] = '?';
        else if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f)
            *at = '?';
    }
    /* On a terminal, a progress bar may hold the line. */
    (void)fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", line);
}
