/* The formats of a table. Each adds a whole document to `out`. */
#ifndef REPORTER_FORMATS_H
#define REPORTER_FORMATS_H

#include "results/figures.h"

/* Keeps within `width` columns of a terminal where it can. `explainers` adds their table. */
void write_text(const results_table *results, int64_t width, bool explainers, buffer *out);

void write_csv(const results_table *results, buffer *out);
void write_latex(const results_table *results, buffer *out);

#endif
