/* The one way in which feint reads text. `read_text` in <feint/host.h> states what it accepts. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <feint/host.h>
#include <stdbool.h>

#include "base/digest.h"

/* The size holds for the file as it is, unpacked, and as UTF-8. */
enum { TEXT_MOST_BYTES = 256 << 20, TEXT_MOST_LINE_BYTES = 16 << 20, TEXT_MOST_LINES = 5000000 };

typedef struct text_file {
    char *text; /* for free() */
    int64_t length;
    digest hash;               /* of the file's own bytes */
    bool assumed_windows_1252; /* it is not UTF-8, and no encoding was named */
} text_file;

/* A warning for such a file, whose name it takes. */
#define ASSUMED_WINDOWS_1252                                                                       \
    "%s is not UTF-8, and is read as Windows-1252; if that is wrong, name its `encoding`"

typedef struct text_options {
    const char *encoding; /* as iconv names it; may be NULL */
    uint32_t flags;       /* FEINT_TEXT_... */
} text_options;

/* The path "-" is standard input. On failure there is nothing to free. */
feint_status text_read(const char *path, text_file *file);
feint_status text_read_as(const char *path, text_options options, text_file *file);

/* The same, with a lower limit on size: a whole number of MiB. */
feint_status text_read_within(const char *path, int64_t most_bytes, text_file *file);

/* The same for bytes in memory. Messages speak of `name`, and count lines from `first_line`. */
feint_status text_decode(const void *bytes, size_t length, const char *name, int64_t first_line,
                         text_file *file);
feint_status text_decode_as(const void *bytes, size_t length, const char *name, int64_t first_line,
                            text_options options, text_file *file);

#endif
