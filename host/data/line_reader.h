/* Makes examples of lines of text, split and changed as a run's own. The source and the transforms
 * stay open, so that a word list is read once. */
#ifndef DATA_LINE_READER_H
#define DATA_LINE_READER_H

#include "data/dataset.h"
#include "pipeline/config.h"

typedef struct line_reader line_reader;

/* Where lines were read, for messages. Zero it if they come from no file. */
typedef struct line_origin {
    const char *file;
    int64_t lines_before;
} line_origin;

/* The config, and what the context points to, outlive the reader. */
feint_status line_reader_open(const config *run, const stage_context *context,
                              line_reader **opened);

/* Makes a data set whose test split has one example for each line, with the line as its own text.
 * The lines need not be composed. */
feint_status line_reader_read(line_reader *reader, const char *const *lines, int64_t count,
                              line_origin origin, dataset **made);

/* Accepts NULL. */
void line_reader_close(line_reader *reader);

#endif
