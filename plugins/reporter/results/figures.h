/* Averages a cell over its seeds, and words the figures and headings. */
#ifndef RESULTS_FIGURES_H
#define RESULTS_FIGURES_H

#include "results/table.h"
#include "support/buffer.h"

/* One value of a cell over its finished runs; NaN where they are too few. */
typedef struct table_figure {
    double mean;
    double deviation; /* of a sample: by n - 1 */
    int64_t count;
} table_figure;

/* A figure for people to read. No number but 0 is shown as 0. */
typedef struct table_digits {
    char mean[32];      /* "99.9", "0.0047" or "<0.001"; empty if there is none */
    char deviation[32]; /* empty if there is none, or if it is as small as a mean of "<0.001" */
} table_digits;

/* A finished run's scores on the chosen split; for any other run, none. */
const feint_named_value *table_scores(const results_table *in, const feint_run *run);

/* The seconds in the unit of a key such as "train.hours"; 0 for any other key. */
int table_time_unit(const char *key);

/* One of the table's values in one run; NaN if it has none. */
double table_score(const results_table *in, const feint_run *run, int64_t value);

table_figure table_average(const results_table *in, const table_cell *cell, int64_t value);
table_digits table_round(const results_table *in, table_figure figure);

/* TABLE_MARK if the figure differs from its baseline's, else "". */
const char *table_mark(const results_table *in, const table_cell *cell, int64_t value);

/* Names a row or column by its first `axes` axes: "gender, penalty.lambda = 0.1". */
void table_heading(const table_side *side, int64_t index, int64_t axes, buffer *to,
                   escape_map escapes);

/* Names a cell by its row and its column. */
void put_cell_name(const results_table *results, int64_t cell, buffer *to, escape_map escapes);

/* Says what the figures are: "test split, mean ± SD of 5/5 seeds". */
void table_caption(const results_table *of, buffer *to);

#endif
