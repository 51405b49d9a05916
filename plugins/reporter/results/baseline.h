/* The option `baseline`, whose items are AXIS=POINT or a point that only one axis has. A cell's
 * baseline is the cell with those points, and with its own on every other axis. */
#ifndef RESULTS_BASELINE_H
#define RESULTS_BASELINE_H

#include "results/table.h"
#include "support/buffer.h"

/* An item, without the white space around its parts. */
typedef struct baseline_item {
    const char *axis; /* not ended by NUL; NULL for a point alone */
    size_t axis_length;
    const char *point;
} baseline_item;

baseline_item baseline_parse(const char *item);

typedef enum baseline_result {
    BASELINE_FOUND,
    BASELINE_UNKNOWN,
    BASELINE_NO_MEMORY
} baseline_result;

/* Sets each cell's `baseline`, and adds to `text` its name, or else why it is unknown. */
baseline_result baseline_find(results_table *in, buffer *text);

#endif
