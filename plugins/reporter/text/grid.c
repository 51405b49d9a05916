#include "grid.h"

#include <stdlib.h>
#include <string.h>

#define RULE "─"
#define PLUS_MINUS " ± "
#define NO_VALUE "-"

enum { GAP = 2, PLUS_MINUS_WIDTH = 3 };

/* The widths of one value within a column. */
struct field {
    int64_t whole;
    int64_t deviation; /* with its sign; 0 if no row has one */
};

struct grid {
    const table *table;
    screen *screen;
    bool nested;
    int64_t stub_width;     /* of all that names a row */
    int64_t *axis_widths;   /* [row axes] */
    int64_t *column_widths; /* [columns] */
    struct field *fields;   /* [columns, values] */
};

/* ---- Measuring ---- */

static table_digits digits_at(const table *in, int64_t row, int64_t column, int64_t value)
{
    table_digits digits = table_round(in, table_fold(in, table_cell_at(in, row, column), value));
    if (!digits.mean[0])
        memcpy(digits.mean, NO_VALUE, sizeof NO_VALUE);
    return digits;
}

static struct field measure_field(struct grid *grid, int64_t column, int64_t value)
{
    int64_t mean = 0, deviation = 0;
    for (int64_t row = 0; row < grid->table->rows.count; row++) {
        const table_digits digits = digits_at(grid->table, row, column, value);
        mean = wider(mean, display_width(digits.mean));
        if (digits.deviation[0])
            deviation = wider(deviation, PLUS_MINUS_WIDTH + display_width(digits.deviation));
    }
    const int64_t name = display_width(escaped(grid->screen, grid->table->values.items[value]));
    return (struct field){wider(mean + deviation, name), deviation};
}

static void measure_column(struct grid *grid, int64_t column)
{
    const table *results = grid->table;
    struct field *fields = grid->fields + column * results->values.count;
    int64_t figures = 0, marks = 0;
    for (int64_t value = 0; value < results->values.count; value++) {
        fields[value] = measure_field(grid, column, value);
        figures += (value > 0 ? GAP : 0) + fields[value].whole;
    }
    for (int64_t row = 0; row < results->rows.count; row++)
        marks = wider(marks,
                      display_width(note_mark(grid->screen, table_cell_at(results, row, column))));
    const char *name =
        heading(grid->screen, &results->columns, column, results->columns.axes.count);
    grid->column_widths[column] = wider(figures + marks, display_width(name));
}

static void measure_stub(struct grid *grid)
{
    const table_side *rows = &grid->table->rows;
    grid->stub_width = 0;
    for (int64_t axis = 0; axis < rows->axes.count; axis++) {
        int64_t width = display_width(escaped(grid->screen, rows->axes.items[axis]));
        for (int64_t row = 0; row < rows->count; row++)
            width =
                wider(width, display_width(escaped(grid->screen, table_point(rows, row, axis))));
        grid->axis_widths[axis] = width;
        grid->stub_width += (axis > 0 ? GAP : 0) + width;
    }
}

/* The columns from `first` to before `end`. */
struct panel {
    int64_t first;
    int64_t end;
    int64_t width;
};

/* As many columns as fit, and at least one. */
static struct panel fit_panel(const struct grid *grid, int64_t first, int64_t limit)
{
    struct panel panel = {first, first, grid->stub_width};
    for (; panel.end < grid->table->columns.count; panel.end++) {
        const int64_t width = column_start(panel.width) + grid->column_widths[panel.end];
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
static void write_stub(struct grid *grid, int64_t row)
{
    const table_side *rows = &grid->table->rows;
    const int64_t last = rows->axes.count - 1;
    const int64_t shared = row == HEADER ? 0 : table_shared_axes(rows, row);
    if (grid->nested && row != HEADER && shared < last) {
        put_at(grid->screen, 0, heading(grid->screen, rows, row, last));
        end_line(grid->screen);
    }
    int64_t place = grid->nested ? INDENT : 0;
    for (int64_t axis = grid->nested ? last : 0; axis <= last; axis++) {
        const char *text = row == HEADER ? rows->axes.items[axis] : table_point(rows, row, axis);
        put_at(grid->screen, place, axis < shared ? "" : escaped(grid->screen, text));
        place += grid->axis_widths[axis] + GAP;
    }
}

/* A cell's figures; for the header, their names. */
static void write_cell(struct grid *grid, int64_t row, int64_t column, int64_t place)
{
    const table *results = grid->table;
    for (int64_t value = 0; value < results->values.count; value++) {
        const struct field *field = &grid->fields[column * results->values.count + value];
        place += (value > 0 ? GAP : 0) + field->whole;
        if (row == HEADER) {
            put_ending_at(grid->screen, place, escaped(grid->screen, results->values.items[value]));
        } else {
            const table_digits digits = digits_at(results, row, column, value);
            put_digits(grid->screen, place - field->deviation, &digits);
        }
    }
    if (row != HEADER)
        put_at(grid->screen, place, note_mark(grid->screen, table_cell_at(results, row, column)));
}

static void write_line(struct grid *grid, struct panel panel, int64_t row)
{
    write_stub(grid, row);
    int64_t end = grid->stub_width;
    for (int64_t column = panel.first; column < panel.end; column++) {
        write_cell(grid, row, column, column_start(end));
        end = column_start(end) + grid->column_widths[column];
    }
    end_line(grid->screen);
}

static void write_column_headings(struct grid *grid, struct panel panel, bool as_rules)
{
    const table_side *columns = &grid->table->columns;
    int64_t end = grid->stub_width;
    for (int64_t column = panel.first; column < panel.end; column++) {
        put_at(grid->screen, column_start(end),
               as_rules ? RULE : heading(grid->screen, columns, column, columns->axes.count));
        buffer_repeat(grid->screen->out, RULE, as_rules ? grid->column_widths[column] - 1 : 0);
        end = column_start(end) + grid->column_widths[column];
    }
    end_line(grid->screen);
}

static void write_panel(struct grid *grid, struct panel panel)
{
    end_line(grid->screen);
    if (grid->table->columns.axes.count > 0) {
        write_column_headings(grid, panel, false);
        write_column_headings(grid, panel, true);
    }
    write_line(grid, panel, HEADER);
    buffer_repeat(grid->screen->out, RULE, panel.width);
    end_line(grid->screen);
    for (int64_t row = 0; row < grid->table->rows.count; row++)
        write_line(grid, panel, row);
}

static void write_panels(struct grid *grid, int64_t limit)
{
    const int64_t columns = grid->table->columns.count, axes = grid->table->rows.axes.count;
    measure_stub(grid);
    for (int64_t column = 0; column < columns; column++)
        measure_column(grid, column);
    if (axes > 1 && fit_panel(grid, 0, INT64_MAX).width > limit) {
        grid->nested = true;
        grid->stub_width = INDENT + grid->axis_widths[axes - 1];
    }
    for (struct panel panel = {0}; panel.end < columns;) {
        panel = fit_panel(grid, panel.end, limit);
        write_panel(grid, panel);
    }
}

void write_grid(screen *on, const table *results, int64_t limit)
{
    const size_t columns = (size_t)results->columns.count;
    struct grid grid = {
        .table = results,
        .screen = on,
        .axis_widths = calloc((size_t)results->rows.axes.count + 1, sizeof(int64_t)),
        .column_widths = calloc(columns + 1, sizeof(int64_t)),
        .fields = calloc(columns * (size_t)results->values.count + 1, sizeof(struct field)),
    };
    if (grid.axis_widths && grid.column_widths && grid.fields)
        write_panels(&grid, limit);
    else
        on->out->failed = true;
    free(grid.axis_widths);
    free(grid.column_widths);
    free(grid.fields);
}

void write_list(screen *on, const table *results)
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
