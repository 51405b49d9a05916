/* A table as a booktabs tabular with its notes below, to be \input within a table environment. */
#include <inttypes.h>

#include "formats.h"

/* Braces keep a leading [ or * from being read as part of the \\ before it. */
static escape_map latex = {
    ['\\'] = "\\textbackslash{}",
    ['^'] = "\\textasciicircum{}",
    ['~'] = "\\textasciitilde{}",
    ['<'] = "\\textless{}",
    ['>'] = "\\textgreater{}",
    ['|'] = "\\textbar{}",
    ['{'] = "\\{",
    ['}'] = "\\}",
    ['$'] = "\\$",
    ['&'] = "\\&",
    ['#'] = "\\#",
    ['%'] = "\\%",
    ['_'] = "\\_",
    ['['] = "{[}",
    [']'] = "{]}",
    ['*'] = "{*}",
};

/* A column with no values still has a field, for its footnote mark. */
static int64_t fields_in_column(const results_table *results)
{
    return results->values.count > 0 ? results->values.count : 1;
}

static void start_field(buffer *out, int64_t *fields)
{
    buffer_put(out, (*fields)++ > 0 ? " & " : "");
}

static void write_column_headings(const results_table *results, buffer *out)
{
    const table_side *columns = &results->columns;
    const int64_t stub = results->rows.axes.count, span = fields_in_column(results);
    buffer_repeat(out, " & ", stub);
    for (int64_t column = 0; column < columns->count; column++) {
        buffer_format(out, "%s\\multicolumn{%" PRId64 "}{c}{", column > 0 ? " & " : "", span);
        table_heading(columns, column, columns->axes.count, out, latex);
        buffer_put(out, "}");
    }
    buffer_put(out, " \\\\\n");
    for (int64_t column = 0; column < columns->count; column++)
        buffer_format(out, "\\cmidrule(lr){%" PRId64 "-%" PRId64 "}", stub + column * span + 1,
                      stub + (column + 1) * span);
    buffer_put(out, "\n");
}

static void write_header(const results_table *results, buffer *out)
{
    int64_t fields = 0;
    for (int64_t axis = 0; axis < results->rows.axes.count; axis++) {
        start_field(out, &fields);
        buffer_escape(out, results->rows.axes.items[axis], latex);
    }
    for (int64_t column = 0; column < results->columns.count; column++)
        for (int64_t value = 0; value < results->values.count; value++) {
            start_field(out, &fields);
            buffer_escape(out, results->values.items[value], latex);
        }
    buffer_put(out, " \\\\\n");
}

/* Braces keep the sign of "<0.001" from being spaced as a relation. */
static escape_map mathematics = {['<'] = "{<}", ['>'] = "{>}"};

static void put_figure(const results_table *results, const table_cell *cell, int64_t value,
                       buffer *out)
{
    const table_digits digits = table_round(results, table_average(results, cell, value));
    if (!digits.mean[0]) {
        buffer_put(out, "--");
        return;
    }
    buffer_put(out, "$");
    buffer_escape(out, digits.mean, mathematics);
    buffer_put(out, digits.deviation[0] ? " \\pm " : "");
    buffer_escape(out, digits.deviation, mathematics);
    buffer_put(out, *table_mark(results, cell, value) ? "^{" TABLE_MARK "}$" : "$");
}

static void put_mark(buffer *out, int64_t note)
{
    buffer_format(out, "\\textsuperscript{(%" PRId64 ")}", note);
}

static void write_row(const results_table *results, int64_t row, buffer *out)
{
    const table_side *rows = &results->rows;
    const int64_t shared = table_shared_axes(rows, row);
    if (row == 0 || (shared == 0 && rows->axes.count > 1))
        buffer_put(out, "\\midrule\n");
    int64_t fields = 0;
    for (int64_t axis = 0; axis < rows->axes.count; axis++) {
        start_field(out, &fields);
        buffer_escape(out, axis < shared ? "" : table_point(rows, row, axis), latex);
    }
    for (int64_t column = 0; column < results->columns.count; column++) {
        const table_cell *cell = table_cell_at(results, row, column);
        for (int64_t value = 0; value < fields_in_column(results); value++) {
            start_field(out, &fields);
            if (value < results->values.count)
                put_figure(results, cell, value, out);
        }
        if (cell->note > 0)
            put_mark(out, cell->note);
    }
    buffer_put(out, " \\\\\n");
}

static void write_footnotes(const results_table *results, buffer *out)
{
    buffer_put(out, "\\par\\smallskip{\\footnotesize\n");
    table_caption(results, out);
    buffer_put(out, "\\par\n");
    for (int64_t i = 0; i < results->notes.count; i++) {
        put_mark(out, i + 1);
        buffer_escape(out, results->notes.items[i], latex);
        buffer_put(out, "\\par\n");
    }
    for (int64_t i = 0; i < results->remarks.count; i++) {
        buffer_escape(out, results->remarks.items[i], latex);
        buffer_put(out, "\\par\n");
    }
    buffer_put(out, "}\n");
}

void write_latex(const results_table *results, buffer *out)
{
    buffer_put(out, "% Needs \\usepackage{booktabs}.\n\\begin{tabular}{");
    buffer_repeat(out, "l", results->rows.axes.count);
    buffer_repeat(out, "r", results->columns.count * fields_in_column(results));
    buffer_put(out, "}\n\\toprule\n");
    if (results->columns.axes.count > 0)
        write_column_headings(results, out);
    write_header(results, out);
    for (int64_t row = 0; row < results->rows.count; row++)
        write_row(results, row, out);
    buffer_put(out, "\\bottomrule\n\\end{tabular}\n");
    write_footnotes(results, out);
}
