/* A plot of percentages down a column of a table, with one small SVG in each cell. It takes the
 * column's width, and the names and figures beside it stay text. */
#ifndef HTML_AUDIT_RULER_H
#define HTML_AUDIT_RULER_H

#include "support/buffer.h"

typedef struct ruler {
    double low, high, step;
    double reference; /* where a dashed line runs down; NaN for none */
} ruler;

/* Covers that range, and ends on round numbers. */
ruler ruler_over(double low, double high, double reference);

/* The heading's cell, with the axis. `title` and `name` are joined. */
void ruler_heading(const ruler *on, const char *title, const char *name, buffer *out);

/* A cell with a dot and its interval, or with a bar from the axis's start. */
void ruler_dot(const ruler *on, double value, double low, double high, buffer *out);
void ruler_bar(const ruler *on, double value, buffer *out);

#endif
