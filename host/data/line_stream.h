/* Reads standard input in batches of lines, as they arrive. */
#ifndef DATA_LINE_STREAM_H
#define DATA_LINE_STREAM_H

#include <feint/abi.h>

#define STANDARD_INPUT "standard input" /* in messages */

/* Valid during the handler's call. */
typedef struct line_batch {
    const char *const *lines; /* UTF-8, without their ends */
    int64_t count;
    int64_t lines_before; /* in earlier batches */
} line_batch;

typedef feint_status line_handler(const line_batch *batch, void *context);

/* Hands over each whole line before it waits for more, so that another program can write a line
 * and wait for the answer. UTF-16 and gzip cannot be cut at a byte, and are read to the end first.
 * The lines are not composed. Stops at the handler's first failure. `encoding` may be NULL. */
feint_status stream_standard_input(const char *encoding, int64_t most_batch_lines,
                                   line_handler *handle, void *context);

#endif
