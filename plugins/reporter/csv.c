/* A table as CSV: one header line, and lines of equal length, so that any reader takes it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats.h"
#include "results/differences.h"
#include "support/csv_field.h"

/* Takes the text out of `field`. */
static void put_field(buffer *out, buffer *field)
{
    csv_put_text(out, buffer_text(field));
    out->failed |= field->failed;
    buffer_free(field);
}

static void put_name(buffer *out, const table_side *columns, int64_t column, const char *name,
                     const char *suffix)
{
    buffer field = {0};
    table_heading(columns, column, columns->axes.count, &field, NULL);
    buffer_format(&field, "%s%s%s", columns->axes.count > 0 ? ": " : "", name, suffix);
    put_field(out, &field);
}

static const char *const test_fields[] = {" difference",  " pairs", " p",
                                          " corrected p", " mark",  NULL};

static void write_header(const results_table *results, buffer *out)
{
    const table_side *columns = &results->columns;
    for (int64_t axis = 0; axis < results->rows.axes.count; axis++)
        csv_put_text(out, results->rows.axes.items[axis]);
    for (int64_t column = 0; column < columns->count; column++) {
        for (int64_t value = 0; value < results->values.count; value++) {
            put_name(out, columns, column, results->values.items[value], "");
            if (results->seeds > 1)
                put_name(out, columns, column, results->values.items[value], " sd");
            for (const char *const *suffix = test_fields;
                 *suffix && table_tests_value(results, value); suffix++)
                put_name(out, columns, column, results->values.items[value], *suffix);
        }
        put_name(out, columns, column, "finished", "");
        put_name(out, columns, column, "planned", "");
        put_name(out, columns, column, "note", "");
    }
    csv_put_text(out, "remarks");
    csv_end_line(out);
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
    csv_put_text(out, digits.mean);
    if (results->seeds > 1)
        csv_put_text(out, digits.deviation);
}

/* The `test_fields`, which are never rounded. */
static void put_test(const results_table *results, const table_cell *cell, int64_t value,
                     buffer *out)
{
    const table_difference *difference = table_difference_at(results, cell, value);
    put_number(out, difference->mean);
    put_number(out, cell->baseline == cell ? NAN : (double)difference->pairs);
    put_number(out, difference->p);
    put_number(out, difference->corrected_p);
    csv_put_text(out, table_mark(results, cell, value));
}

static void write_row(const results_table *results, int64_t row, buffer *out)
{
    for (int64_t axis = 0; axis < results->rows.axes.count; axis++)
        csv_put_text(out, table_point(&results->rows, row, axis));
    for (int64_t column = 0; column < results->columns.count; column++) {
        const table_cell *cell = table_cell_at(results, row, column);
        for (int64_t value = 0; value < results->values.count; value++) {
            put_figure(results, table_average(results, cell, value), out);
            if (table_tests_value(results, value))
                put_test(results, cell, value, out);
        }
        buffer_format(out, "%" PRId64 ",%" PRId64 ",", cell->finished, cell->planned);
        csv_put_text(out, cell->note > 0 ? results->notes.items[cell->note - 1] : "");
    }
    buffer remarks = {0};
    for (int64_t i = 0; i < results->remarks.count; i++)
        buffer_format(&remarks, "%s%s", i > 0 ? "; " : "", results->remarks.items[i]);
    put_field(out, &remarks);
    csv_end_line(out);
}

void write_csv(const results_table *results, buffer *out)
{
    write_header(results, out);
    for (int64_t row = 0; row < results->rows.count; row++)
        write_row(results, row, out);
}
