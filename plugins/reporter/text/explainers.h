/* The table of conditions against explainers, for a terminal. */
#ifndef TEXT_EXPLAINERS_H
#define TEXT_EXPLAINERS_H

#include "screen.h"

/* With the table's first value and the audit's finding beside each row. */
void write_explainers(screen *on, const results_table *results);

#endif
