/* What the host does for every instance, whatever its kind. */
#ifndef FEINT_HOST_H
#define FEINT_HOST_H

#include <stdarg.h>
#include <stdio.h>

#include "abi.h"

enum {
    FEINT_NOTE = 0,    /* shown on standard error */
    FEINT_WARNING = 1, /* also stored with the run's results */
    FEINT_ERROR = 2,   /* the reason for the status that the plugin returns next */
};

/* For `read_text_as`. Unknown bits are ignored. */
enum {
    FEINT_TEXT_UNCOMPOSED = 1, /* accents stay as they are written */

    /* Its lines pair up with those of another file. So if any ends in LF, a lone CR is a space, and
     * not a line end. */
    FEINT_TEXT_PAIRED_LINES = 2,
};

/* Owned by the host; valid from before `create` until after `destroy`. */
typedef struct feint_host feint_host;
struct feint_host {
    uint32_t size;
    uint32_t threads; /* how many the instance may keep busy; at least 1 */
    uint64_t seed;    /* a key for random.h, made from the run's seed and this stage's section */

    /* Copies one line of text, without a line end. */
    void (*say)(const feint_host *host, int32_t level, const char *message);

    /* Reads a text file as people save it: gzipped or not, in UTF-8, UTF-16 or Windows-1252, with
     * any line ends. `*text` is composed UTF-8 without NUL or byte-order mark, in which every line
     * ends in '\n'. The plugin may write to it, and hands it back to `release_text`. The file's
     * hash enters the run's id. On failure the reason is already said. */
    feint_status (*read_text)(const feint_host *host, const char *path, char **text,
                              int64_t *length);
    void (*release_text)(const feint_host *host, char *text);

    /* Since 1.1. */

    /* `read_text` with choices. `encoding` is a name that iconv knows, or NULL. */
    feint_status (*read_text_as)(const feint_host *host, const char *path, const char *encoding,
                                 uint32_t flags, char **text, int64_t *length);

    /* Says how far a slow call has come: `done` of `total`, or of 0 if that is unknown. `unit` is a
     * plural such as "rows". It is shown only if the call lasts, and costs a look at the clock. */
    void (*progress)(const feint_host *host, const char *task, const char *unit, int64_t done,
                     int64_t total);
};

/* Formats a message for `say`; one of more than 1,023 bytes is cut. */
FEINT_PRINTF(3, 4)
static inline void feint_say(const feint_host *host, int32_t level, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    host->say(host, level, message);
}

/* Gives the reason and yields `status`: return feint_fail(host, FEINT_BAD_INPUT, "%s:%d: ..."). */
#define feint_fail(host, status, ...) (feint_say(host, FEINT_ERROR, __VA_ARGS__), (status))
#define feint_warn(host, ...) feint_say(host, FEINT_WARNING, __VA_ARGS__)

#endif
