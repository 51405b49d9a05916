/* The one way in which feint reads text. `read_text` in <feint/host.h> states what it accepts. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/digest.h"

typedef struct text_file {
    char *text; /* for free() */
    int64_t length;
    digest hash; /* of the file's own bytes */
} text_file;

/* The path "-" is standard input. */
feint_status text_read(const char *path, text_file *file);

#endif
