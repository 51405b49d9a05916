/* A table's figures, laid out for a terminal. */
#ifndef TEXT_LAYOUT_H
#define TEXT_LAYOUT_H

#include "screen.h"

/* If the table is wider than `limit`, the outer axes of the rows move to lines of their own; if it
 * still is, the columns are cut into panels, one below another. */
void write_table(screen *on, const results_table *results, int64_t limit);

/* For a table without axes: a line for each value. */
void write_list(screen *on, const results_table *results);

#endif
