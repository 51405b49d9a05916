/* The one way in which feint reads text. `read_text` in <feint/host.h> states what it accepts. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/digest.h"

/* The size holds for the file as it is, unpacked, and as UTF-8. */
enum { TEXT_MOST_BYTES = 256 << 20, TEXT_MOST_LINE_BYTES = 16 << 20, TEXT_MOST_LINES = 5000000 };

typedef struct text_file {
    char *text; /* for free() */
    int64_t length;
    digest hash; /* of the file's own bytes */
} text_file;

/* The path "-" is standard input. On failure there is nothing to free. */
feint_status text_read(const char *path, text_file *file);

/* The same, with a lower limit on size: a whole number of MiB. */
feint_status text_read_within(const char *path, int64_t most_bytes, text_file *file);

/* The same for bytes in memory. Messages speak of `name`, and count lines from `first_line`. */
feint_status text_decode(const void *bytes, size_t length, const char *name, int64_t first_line,
                         text_file *file);

#endif
