/* The steps by which text.c turns a file's bytes into clean text. Each rewrites the buffer, which
 * the caller frees even after a failure. */
#ifndef BASE_ENCODING_H
#define BASE_ENCODING_H

#include "base/memory.h"
#include "base/text.h"

typedef struct text_buffer {
    LIST(char) bytes;
    const char *name;
    int64_t first_line;
    int64_t most_bytes;
    text_options options;
    bool assumed_windows_1252;
} text_buffer;

/* Fails with "name:line: `cause`", for the line that holds the byte at `offset`. */
feint_status text_refuse_at(const text_buffer *text, int64_t offset, const char *cause);

/* Fails because the text, in the state that `when` describes, passes `most_bytes`. */
feint_status text_refuse_size(const text_buffer *text, const char *when);

/* Takes the bytes of `other` in place of its own. */
void text_replace(text_buffer *text, const text_buffer *other);

/* To valid UTF-8 without NUL, from whichever encoding the bytes are in. */
feint_status text_to_utf8(text_buffer *text);

/* From valid UTF-8 to its composed form, NFC. */
void text_compose(text_buffer *text);

#endif
