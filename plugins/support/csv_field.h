/* A user's text as a field of a CSV file. */
#ifndef SUPPORT_CSV_FIELD_H
#define SUPPORT_CSV_FIELD_H

#include "support/buffer.h"

/* Adds the text on one line, and a comma. What a spreadsheet would run as a formula gets an
 * apostrophe before it. */
void csv_put_text(buffer *out, const char *text);

/* Turns the last field's comma into a line end. */
void csv_end_line(buffer *out);

#endif
