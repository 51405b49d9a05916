/* Putting a user's text into HTML and SVG. */
#ifndef HTML_MARKUP_H
#define HTML_MARKUP_H

#include "support/buffer.h"
#include "support/figure.h"

/* For text, and for attributes in double quotes. */
extern escape_map markup;

/* Our markup, with values in it. %s is a user's text, and is escaped. %f is a figure in points or
 * percent, and %+f one with its sign. %g is a count or a coordinate, and %d an int. NaN is a dash.
 */
FEINT_PRINTF(2, 3) void put_html(buffer *out, const char *format, ...);

/* The user's text between two pieces of ours. */
void put_between(buffer *out, const char *before, const char *text, const char *after);

/* "1 run", "2 runs". */
void put_count(buffer *out, int64_t count, const char *noun);

/* What stands before the item at `index` in "a, b and c". */
const char *list_separator(size_t index, size_t count);

/* A path without its folders. */
const char *file_name(const char *path);

/* `kind` is the table's class. It ends with its body. */
void open_table(const char *kind, const char *label, buffer *out);
void close_table(buffer *out);

#endif
