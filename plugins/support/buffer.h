/* Text that grows. Running out of memory sets `failed` and makes later additions do nothing, so a
 * writer checks once, at the end. */
#ifndef SUPPORT_BUFFER_H
#define SUPPORT_BUFFER_H

#include <feint/abi.h>
#include <stdbool.h>

/* Starts zeroed. */
typedef struct buffer {
    char *bytes; /* ends in NUL once anything was added */
    int64_t length;
    int64_t capacity;
    bool failed;
} buffer;

/* What a format writes for each ASCII character; NULL where that is the character itself. */
typedef const char *const escape_map[128];

void buffer_add(buffer *to, const char *bytes, int64_t length);
void buffer_put(buffer *to, const char *text);
void buffer_repeat(buffer *to, const char *text, int64_t times);
FEINT_PRINTF(2, 3) void buffer_format(buffer *to, const char *format, ...);

/* Adds a user's text so that it stays text, on one line: tabs and line ends become spaces, and a
 * double bar parts the texts of a pair; other control characters, those that reorder text, and bad
 * UTF-8 become U+FFFD. `escapes` may be NULL. */
void buffer_escape(buffer *to, const char *text, escape_map escapes);

/* Never NULL; valid until the next change. */
const char *buffer_text(const buffer *of);

/* Empties it, but keeps its room and its `failed`. */
void buffer_clear(buffer *emptied);

void buffer_free(buffer *freed);

#endif
