/* A table as CSV: one header line, and lines of equal length, so that any reader takes it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats.h"

static escape_map doubled_quotes = {['"'] = "\"\""};

/* Whether a spreadsheet would run the text. */
static bool is_formula(const char *text)
{
    text += strspn(text, " \t\n\v\f\r");
    if (!text[0] || !strchr("=+-@", text[0]))
        return false;
    char *end;
    (void)strtod(text, &end);
    return *end != '\0';
}

/* Every field ends in a comma, until `end_line` replaces the last. Semicolons are quoted too, since
 * spreadsheets in many countries split at them. */
static void put_text(buffer *out, const char *text)
{
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    buffer_format(out, "%s%s", quote, is_formula(text) ? "'" : "");
    buffer_escape(out, text, doubled_quotes);
    buffer_format(out, "%s,", quote);
}

/* Takes the text out of `field`. */
static void put_field(buffer *out, buffer *field)
{
    put_text(out, buffer_text(field));
    out->failed |= field->failed;
    buffer_free(field);
}

static void end_line(buffer *out)
{
    if (!out->failed)
        out->bytes[out->length - 1] = '\n';
}

static void put_name(buffer *out, const table_side *columns, int64_t column, const char *name,
                     const char *suffix)
{
    buffer field = {0};
    table_heading(columns, column, columns->axes.count, &field, NULL);
    buffer_format(&field, "%s%s%s", columns->axes.count > 0 ? ": " : "", name, suffix);
    put_field(out, &field);
}

static void write_header(const results_table *results, buffer *out)
{
    const table_side *columns = &results->columns;
    for (int64_t axis = 0; axis < results->rows.axes.count; axis++)
        put_text(out, results->rows.axes.items[axis]);
    for (int64_t column = 0; column < columns->count; column++) {
        for (int64_t value = 0; value < results->values.count; value++) {
            put_name(out, columns, column, results->values.items[value], "");
            if (results->seeds > 1)
                put_name(out, columns, column, results->values.items[value], " sd");
        }
        put_name(out, columns, column, "finished", "");
        put_name(out, columns, column, "planned", "");
        put_name(out, columns, column, "note", "");
    }
    put_text(out, "remarks");
    end_line(out);
}

static void put_number(buffer *out, double value)
{
    if (!isnan(value))
        buffer_format(out, "%.10g", value);
    buffer_put(out, ",");
}

static void put_figure(const results_table *results, table_figure figure, buffer *out)
{
    if (results->options->digits < 0) {
        put_number(out, figure.mean);
        if (results->seeds > 1)
            put_number(out, figure.deviation);
        return;
    }
    const table_digits digits = table_round(results, figure);
    put_text(out, digits.mean);
    if (results->seeds > 1)
        put_text(out, digits.deviation);
}

static void write_row(const results_table *results, int64_t row, buffer *out)
{
    for (int64_t axis = 0; axis < results->rows.axes.count; axis++)
        put_text(out, table_point(&results->rows, row, axis));
    for (int64_t column = 0; column < results->columns.count; column++) {
        const table_cell *cell = table_cell_at(results, row, column);
        for (int64_t value = 0; value < results->values.count; value++)
            put_figure(results, table_average(results, cell, value), out);
        buffer_format(out, "%" PRId64 ",%" PRId64 ",", cell->finished, cell->planned);
        put_text(out, cell->note > 0 ? results->notes.items[cell->note - 1] : "");
    }
    buffer remarks = {0};
    for (int64_t i = 0; i < results->remarks.count; i++)
        buffer_format(&remarks, "%s%s", i > 0 ? "; " : "", results->remarks.items[i]);
    put_field(out, &remarks);
    end_line(out);
}

void write_csv(const results_table *results, buffer *out)
{
    write_header(results, out);
    for (int64_t row = 0; row < results->rows.count; row++)
        write_row(results, row, out);
}
