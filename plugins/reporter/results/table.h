/* A sweep's results as a table, for any reporter to lay out. Each axis of the sweep runs down the
 * rows or across the columns; only seeds are averaged. All text is the user's: escape it. */
#ifndef RESULTS_TABLE_H
#define RESULTS_TABLE_H

#include <feint/reporter.h>

#include "support/text_set.h"

#define TABLE_SEED_AXIS "train.seed"
#define TABLE_MARK "*" /* on a figure that differs from its baseline's */

/* The start of a reporter's instance. */
typedef struct table_options {
    const feint_host *host;
    const char *const *rows;
    const char *const *columns;
    const char *const *values;
    const char *const *baseline;
    double alpha; /* NaN when unset */
    int32_t split;
    int64_t digits; /* negative when unset */
    const char *file;
} table_options;

enum { TABLE_TEST, TABLE_DEV };

/* For FEINT_OPTIONS. Each reporter declares `digits` and `file` with defaults of its own. */
#define TABLE_OPTIONS                                                                              \
    FEINT_LIST(table_options, rows, NULL,                                                          \
               "The sweep's axes that run down the table, outermost first. Axes named neither "    \
               "here nor in columns come before them, but " TABLE_SEED_AXIS                        \
               " is folded into a mean."),                                                         \
        FEINT_LIST(table_options, columns, NULL, "The sweep's axes that run across the table."),   \
        FEINT_LIST(                                                                                \
            table_options, values, NULL,                                                           \
            "The metrics to show, each a label or label/part. By default all. train.seconds, "     \
            "train.minutes and train.hours give the time of training."),                           \
        FEINT_LIST(table_options, baseline, NULL,                                                  \
                   "The point to compare with, as AXIS=POINT; one for each of several axes. "      \
                   "Figures that differ from it in a paired t-test over seeds get a mark."),       \
        FEINT_REAL(                                                                                \
            table_options, alpha, NULL, 1e-9, 0.5,                                                 \
            "With a baseline: the chance of any false mark in the table. By default 0.05."),       \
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
    const struct table_cell *baseline; /* may be the cell itself; NULL if there is none */
    int64_t note;                      /* the number of its footnote, from 1; 0 if all went well */
} table_cell;

/* One value of a cell, less its baseline's, over the seeds that have it in both. */
typedef struct table_difference {
    int64_t pairs;
    double mean;        /* NaN without a pair */
    double p;           /* NaN with fewer than two, or if all differ by the same amount, not 0 */
    double corrected_p; /* for the number of tests in the table */
    bool is_marked;
} table_difference;

/* It borrows from the options and the report. */
typedef struct results_table {
    const table_options *options;
    const feint_report *report;
    table_side rows;
    table_side columns;
    text_set values;               /* the metrics' keys */
    table_cell *cells;             /* [rows, columns] */
    table_difference *differences; /* [rows, columns, values]; NULL without a baseline */
    int64_t seeds;                 /* the most runs in a cell */
    text_set notes;                /* on cells */
    text_set remarks;              /* on the whole: the test, the data, the metrics' signatures */
    const feint_run **runs_by_cell;
} results_table;

void table_free(results_table *freed);

const table_cell *table_cell_at(const results_table *in, int64_t row, int64_t column);

/* NULL without a baseline. */
const table_difference *table_difference_at(const results_table *in, const table_cell *cell,
                                            int64_t value);

/* Whether a list option has any item. */
static inline bool is_listed(const char *const *list)
{
    return list && *list;
}

/* "" if the run has no such axis. */
const char *table_point_of(const feint_run *run, const char *axis);

/* A row's or column's point on one of its side's axes. */
const char *table_point(const table_side *side, int64_t index, int64_t axis);

/* On how many of the first axes a row or column agrees with the one before. */
int64_t table_shared_axes(const table_side *side, int64_t index);

#endif
