/* Reading a text file line by line, through the host. */
#ifndef SUPPORT_LINES_H
#define SUPPORT_LINES_H

#include <feint/host.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>

/* Starts zeroed; closing it is safe whether or not it was opened. */
typedef struct lines {
    const feint_host *host;
    char path[PATH_MAX];
    char *text;     /* the whole file; NULL unless it is open */
    char *next;     /* the first line that is not yet read */
    char *end;      /* past the last line end */
    int64_t number; /* of the line last read, from 1 */
} lines;

/* `encoding` and `flags` are those of the host's `read_text_as`. */
FEINT_PRINTF(5, 6)
feint_status lines_open(lines *file, const feint_host *host, const char *encoding, uint32_t flags,
                        const char *path_format, ...);

/* For a descriptor: the option `encoding`, in a field of that name. */
#define ENCODING_OPTION(instance)                                                                  \
    FEINT_TEXT(                                                                                    \
        instance, encoding, NULL,                                                                  \
        "The encoding of what it reads, if not UTF-8, as iconv names it: WINDOWS-1251, GBK.")

/* The next line without its end, or NULL. It lasts until the file is closed, and may be changed. */
char *lines_next(lines *file);

void lines_close(lines *file);

/* Tells the host, now and then, that a reader has come to `at`, on line `number`. */
void lines_show_progress(const lines *file, int64_t number, const char *at);

/* Replaces the first line end before `end`, if any, by NUL. Returns the first line's length. */
int64_t cut_line(char *text, const char *end);

int64_t count_line_ends(const char *from, const char *to);

/* Says "PATH:LINE: reason", and yields FEINT_BAD_INPUT. */
#define refuse_at(file, line, ...) (say_at(file, line, __VA_ARGS__), FEINT_BAD_INPUT)
#define refuse_line(file, ...) refuse_at(file, (file)->number, __VA_ARGS__)

FEINT_PRINTF(3, 4) void say_at(const lines *file, int64_t line, const char *format, ...);

#endif
