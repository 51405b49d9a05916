#include "layout.h"

#include <stdlib.h>
#include <string.h>

#define RULE "─"
#define PLUS_MINUS " ± "
#define NO_VALUE "-"

enum { GAP = 2, PLUS_MINUS_WIDTH = 3 };

/* The widths of one value within a column. */
struct field {
    int64_t whole;
    int64_t tail; /* what follows the mean: the deviation with its sign, and the mark */
};

struct layout {
    const results_table *table;
    screen *screen;
    bool nested;
    int64_t row_header_width; /* of all that names a row */
    int64_t *axis_widths;     /* [row axes] */
    int64_t *column_widths;   /* [columns] */
    struct field *fields;     /* [columns, values] */
};

/* ---- Measuring ---- */

static table_digits digits_at(const results_table *in, int64_t row, int64_t column, int64_t value)
{
    table_digits digits = table_round(in, table_average(in, table_cell_at(in, row, column), value));
    if (!digits.mean[0])
        memcpy(digits.mean, NO_VALUE, sizeof NO_VALUE);
    return digits;
}

static const char *mark_at(const results_table *in, int64_t row, int64_t column, int64_t value)
{
    return table_mark(in, table_cell_at(in, row, column), value);
}

static struct field measure_field(struct layout *layout, int64_t column, int64_t value)
{
    int64_t mean = 0, tail = 0;
    for (int64_t row = 0; row < layout->table->rows.count; row++) {
        const table_digits digits = digits_at(layout->table, row, column, value);
        mean = wider(mean, display_width(digits.mean));
        const int64_t deviation =
            digits.deviation[0] ? PLUS_MINUS_WIDTH + display_width(digits.deviation) : 0;
        tail = wider(tail, deviation + display_width(mark_at(layout->table, row, column, value)));
    }
    const int64_t name = display_width(escaped(layout->screen, layout->table->values.items[value]));
    return (struct field){wider(mean + tail, name), tail};
}

static void measure_column(struct layout *layout, int64_t column)
{
    const results_table *results = layout->table;
    struct field *fields = layout->fields + column * results->values.count;
    int64_t figures = 0, marks = 0;
    for (int64_t value = 0; value < results->values.count; value++) {
        fields[value] = measure_field(layout, column, value);
        figures += (value > 0 ? GAP : 0) + fields[value].whole;
    }
    for (int64_t row = 0; row < results->rows.count; row++)
        marks = wider(
            marks, display_width(note_mark(layout->screen, table_cell_at(results, row, column))));
    const char *name =
        heading(layout->screen, &results->columns, column, results->columns.axes.count);
    layout->column_widths[column] = wider(figures + marks, display_width(name));
}

static void measure_row_headers(struct layout *layout)
{
    const table_side *rows = &layout->table->rows;
    layout->row_header_width = 0;
    for (int64_t axis = 0; axis < rows->axes.count; axis++) {
        int64_t width = display_width(escaped(layout->screen, rows->axes.items[axis]));
        for (int64_t row = 0; row < rows->count; row++)
            width =
                wider(width, display_width(escaped(layout->screen, table_point(rows, row, axis))));
        layout->axis_widths[axis] = width;
        layout->row_header_width += (axis > 0 ? GAP : 0) + width;
    }
}

/* The columns from `first` to before `end`. */
struct panel {
    int64_t first;
    int64_t end;
    int64_t width;
};

/* As many columns as fit, and at least one. */
static struct panel fit_panel(const struct layout *layout, int64_t first, int64_t limit)
{
    struct panel panel = {first, first, layout->row_header_width};
    for (; panel.end < layout->table->columns.count; panel.end++) {
        const int64_t width = column_start(panel.width) + layout->column_widths[panel.end];
        if (width > limit && panel.end > first)
            break;
        panel.width = width;
    }
    return panel;
}

/* ---- Writing ---- */

static void put_digits(screen *on, int64_t mean_end, const table_digits *digits)
{
    put_ending_at(on, mean_end, digits->mean);
    if (digits->deviation[0])
        buffer_format(on->out, PLUS_MINUS "%s", digits->deviation);
}

enum { HEADER = -1 };

/* A row's points, without those that the row above has; for the header, the axes' names. */
static void write_row_header(struct layout *layout, int64_t row)
{
    const table_side *rows = &layout->table->rows;
    const int64_t last = rows->axes.count - 1;
    const int64_t shared = row == HEADER ? 0 : table_shared_axes(rows, row);
    if (layout->nested && row != HEADER && shared < last) {
        put_at(layout->screen, 0, heading(layout->screen, rows, row, last));
        end_line(layout->screen);
    }
    int64_t place = layout->nested ? INDENT : 0;
    for (int64_t axis = layout->nested ? last : 0; axis <= last; axis++) {
        const char *text = row == HEADER ? rows->axes.items[axis] : table_point(rows, row, axis);
        put_at(layout->screen, place, axis < shared ? "" : escaped(layout->screen, text));
        place += layout->axis_widths[axis] + GAP;
    }
}

/* A cell's figures; for the header, their names. */
static void write_cell(struct layout *layout, int64_t row, int64_t column, int64_t place)
{
    const results_table *results = layout->table;
    for (int64_t value = 0; value < results->values.count; value++) {
        const struct field *field = &layout->fields[column * results->values.count + value];
        place += (value > 0 ? GAP : 0) + field->whole;
        if (row == HEADER) {
            put_ending_at(layout->screen, place,
                          escaped(layout->screen, results->values.items[value]));
        } else {
            const table_digits digits = digits_at(results, row, column, value);
            put_digits(layout->screen, place - field->tail, &digits);
            buffer_put(layout->screen->out, mark_at(results, row, column, value));
        }
    }
    if (row != HEADER)
        put_at(layout->screen, place,
               note_mark(layout->screen, table_cell_at(results, row, column)));
}

static void write_line(struct layout *layout, struct panel panel, int64_t row)
{
    write_row_header(layout, row);
    int64_t end = layout->row_header_width;
    for (int64_t column = panel.first; column < panel.end; column++) {
        write_cell(layout, row, column, column_start(end));
        end = column_start(end) + layout->column_widths[column];
    }
    end_line(layout->screen);
}

static void write_column_headings(struct layout *layout, struct panel panel, bool as_rules)
{
    const table_side *columns = &layout->table->columns;
    int64_t end = layout->row_header_width;
    for (int64_t column = panel.first; column < panel.end; column++) {
        put_at(layout->screen, column_start(end),
               as_rules ? RULE : heading(layout->screen, columns, column, columns->axes.count));
        buffer_repeat(layout->screen->out, RULE, as_rules ? layout->column_widths[column] - 1 : 0);
        end = column_start(end) + layout->column_widths[column];
    }
    end_line(layout->screen);
}

static void write_panel(struct layout *layout, struct panel panel)
{
    end_line(layout->screen);
    if (layout->table->columns.axes.count > 0) {
        write_column_headings(layout, panel, false);
        write_column_headings(layout, panel, true);
    }
    write_line(layout, panel, HEADER);
    buffer_repeat(layout->screen->out, RULE, panel.width);
    end_line(layout->screen);
    for (int64_t row = 0; row < layout->table->rows.count; row++)
        write_line(layout, panel, row);
}

static void write_panels(struct layout *layout, int64_t limit)
{
    const int64_t columns = layout->table->columns.count, axes = layout->table->rows.axes.count;
    measure_row_headers(layout);
    for (int64_t column = 0; column < columns; column++)
        measure_column(layout, column);
    if (axes > 1 && fit_panel(layout, 0, INT64_MAX).width > limit) {
        layout->nested = true;
        layout->row_header_width = INDENT + layout->axis_widths[axes - 1];
    }
    for (struct panel panel = {0}; panel.end < columns;) {
        panel = fit_panel(layout, panel.end, limit);
        write_panel(layout, panel);
    }
}

void write_table(screen *on, const results_table *results, int64_t limit)
{
    const size_t columns = (size_t)results->columns.count;
    struct layout layout = {
        .table = results,
        .screen = on,
        .axis_widths = calloc((size_t)results->rows.axes.count + 1, sizeof(int64_t)),
        .column_widths = calloc(columns + 1, sizeof(int64_t)),
        .fields = calloc(columns * (size_t)results->values.count + 1, sizeof(struct field)),
    };
    if (layout.axis_widths && layout.column_widths && layout.fields)
        write_panels(&layout, limit);
    else
        on->out->failed = true;
    free(layout.axis_widths);
    free(layout.column_widths);
    free(layout.fields);
}

void write_list(screen *on, const results_table *results)
{
    int64_t names = 0, means = 0;
    for (int64_t value = 0; value < results->values.count; value++) {
        const table_digits digits = digits_at(results, 0, 0, value);
        names = wider(names, display_width(escaped(on, results->values.items[value])));
        means = wider(means, display_width(digits.mean));
    }
    if (results->values.count > 0)
        end_line(on);
    for (int64_t value = 0; value < results->values.count; value++) {
        const table_digits digits = digits_at(results, 0, 0, value);
        put_at(on, 0, escaped(on, results->values.items[value]));
        put_digits(on, names + COLUMN_GAP + means, &digits);
        end_line(on);
    }
}
