/* A sweep's results as a table, for any reporter to lay out. Each axis of the sweep runs down the
 * rows or across the columns; only seeds are folded. All text is the user's: escape it. */
#ifndef SUPPORT_TABLE_H
#define SUPPORT_TABLE_H

#include <feint/reporter.h>

#include "support/buffer.h"
#include "support/text_set.h"

#define TABLE_FOLDED_AXIS "train.seed"

/* The start of a reporter's instance. */
typedef struct table_options {
    const feint_host *host;
    const char *const *rows;
    const char *const *columns;
    const char *const *values;
    int32_t split;
    int64_t digits; /* negative when unset */
    const char *file;
} table_options;

enum { TABLE_TEST, TABLE_DEV };

/* For FEINT_OPTIONS. Each reporter declares `digits` and `file` with defaults of its own. */
#define TABLE_OPTIONS                                                                              \
    FEINT_LIST(table_options, rows, NULL,                                                          \
               "The sweep's axes that run down the table, outermost first. Axes named neither "    \
               "here nor in columns come before them, but " TABLE_FOLDED_AXIS                      \
               " is folded into a mean."),                                                         \
        FEINT_LIST(table_options, columns, NULL, "The sweep's axes that run across the table."),   \
        FEINT_LIST(table_options, values, NULL,                                                    \
                   "The metrics to show, each a label or label/part. By default all."),            \
        FEINT_CHOICE(table_options, split, "test", "test|dev", "The split whose scores to show.")

#define TABLE_DIGITS_OPTION                                                                        \
    FEINT_INTEGER(table_options, digits, "1", 0, 9,                                                \
                  "Decimal places. A value below 1 keeps two significant digits.")

/* The rows, or the columns. Without axes there is one. */
typedef struct table_side {
    text_set axes;
    int64_t count;
    const char **points; /* [count, axes] */
} table_side;

/* The runs at one row and column, which differ in their seed alone. */
typedef struct table_cell {
    const feint_run **runs; /* [planned] */
    int64_t planned;
    int64_t finished;
    int64_t note; /* the number of its footnote, from 1; 0 if all went well */
} table_cell;

/* It borrows from the options and the report. */
typedef struct table {
    const table_options *options;
    const feint_report *report;
    table_side rows;
    table_side columns;
    text_set values;   /* the metrics' keys */
    table_cell *cells; /* [rows, columns] */
    int64_t seeds;     /* the most runs in a cell */
    text_set notes;    /* on cells */
    text_set remarks;  /* on the whole: the data's remarks, then the metrics' signatures */
    const feint_run **runs_by_cell;
} table;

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

/* A reporter's `check` slot. */
feint_status table_check(void *self, const char *const *axes, const char *const *metrics);

/* Refuses an option's `key`, which may be NULL, unless it is of one of the metrics. */
feint_status table_check_key(const feint_host *host, const char *option, const char *key,
                             const char *const *metrics);

/* Unless the options name the values, a table of many cells leaves out the metrics' parts if it is
 * `brief`. Call `table_free` even after a failure. */
feint_status table_build(const table_options *options, const feint_report *report, bool brief,
                         table *built);
void table_free(table *freed);

const table_cell *table_cell_at(const table *in, int64_t row, int64_t column);

/* A row's or column's point on one of its side's axes. */
const char *table_point(const table_side *side, int64_t index, int64_t axis);

/* On how many of the first axes a row or column agrees with the one before. */
int64_t table_shared_axes(const table_side *side, int64_t index);

/* ---- Figures and words ---- */

/* A finished run's scores on the chosen split; for any other run, none. */
const feint_named_value *table_scores(const table *in, const feint_run *run);

table_figure table_fold(const table *in, const table_cell *cell, int64_t value);
table_digits table_round(const table *in, table_figure figure);

/* Names a row or column by its first `axes` axes: "gender, penalty.lambda = 0.1". */
void table_heading(const table_side *side, int64_t index, int64_t axes, buffer *to,
                   escape_table escapes);

/* Says what the figures are: "test split, mean ± SD of 5/5 seeds". */
void table_caption(const table *of, buffer *to);

#endif
