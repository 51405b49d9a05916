/* Putting a user's text into HTML and SVG. */
#ifndef HTML_MARKUP_H
#define HTML_MARKUP_H

#include "support/buffer.h"

/* For text, and for attributes in double quotes. */
extern escape_map markup;

/* The user's text between two pieces of ours. */
void put_between(buffer *out, const char *before, const char *text, const char *after);

/* "1 run", "2 runs". */
void put_count(buffer *out, int64_t count, const char *noun);

#endif
