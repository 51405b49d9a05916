/* A table for a terminal. If it is too wide, the outer axes of the rows move to lines of their own;
 * if it still is, the columns are cut into panels, one below another. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "formats.h"

#define RULE "─"
#define PLUS_MINUS " ± "
#define NO_VALUE "-"

enum { GAP = 2, COLUMN_GAP = 3, INDENT = 2, PLUS_MINUS_WIDTH = 3 };

/* The widths of one value within a column. */
struct field {
    int64_t whole;
    int64_t deviation; /* with its sign; 0 if no row has one */
};

struct page {
    const table *table;
    buffer *out;
    int64_t line_start;
    buffer scratch;

    bool nested;
    int64_t stub_width;     /* of all that names a row */
    int64_t *axis_widths;   /* [row axes] */
    int64_t *column_widths; /* [columns] */
    struct field *fields;   /* [columns, values] */
};

static int64_t wider(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Of text that is already escaped. */
static int64_t display_width(const char *text)
{
    int64_t width = 0, length;
    int32_t code_point;
    while (*text && (length = utf8proc_iterate((const uint8_t *)text, -1, &code_point)) > 0) {
        width += utf8proc_charwidth(code_point);
        text += length;
    }
    return width;
}

/* ---- Text that lasts until the next of these calls ---- */

static const char *escaped(struct page *page, const char *text)
{
    buffer_clear(&page->scratch);
    buffer_escape(&page->scratch, text, NULL);
    return buffer_text(&page->scratch);
}

static const char *heading(struct page *page, const table_side *side, int64_t index, int64_t axes)
{
    buffer_clear(&page->scratch);
    table_heading(side, index, axes, &page->scratch, NULL);
    return buffer_text(&page->scratch);
}

static const char *note_mark(struct page *page, const table_cell *cell)
{
    buffer_clear(&page->scratch);
    if (cell->note > 0)
        buffer_format(&page->scratch, " [%" PRId64 "]", cell->note);
    return buffer_text(&page->scratch);
}

/* ---- Measuring ---- */

static table_digits digits_at(const table *in, int64_t row, int64_t column, int64_t value)
{
    table_digits digits = table_round(in, table_fold(in, table_cell_at(in, row, column), value));
    if (!digits.mean[0])
        memcpy(digits.mean, NO_VALUE, sizeof NO_VALUE);
    return digits;
}

static struct field measure_field(struct page *page, int64_t column, int64_t value)
{
    int64_t mean = 0, deviation = 0;
    for (int64_t row = 0; row < page->table->rows.count; row++) {
        const table_digits digits = digits_at(page->table, row, column, value);
        mean = wider(mean, display_width(digits.mean));
        if (digits.deviation[0])
            deviation = wider(deviation, PLUS_MINUS_WIDTH + display_width(digits.deviation));
    }
    const int64_t name = display_width(escaped(page, page->table->values.items[value]));
    return (struct field){wider(mean + deviation, name), deviation};
}

static void measure_column(struct page *page, int64_t column)
{
    const table *results = page->table;
    struct field *fields = page->fields + column * results->values.count;
    int64_t figures = 0, marks = 0;
    for (int64_t value = 0; value < results->values.count; value++) {
        fields[value] = measure_field(page, column, value);
        figures += (value > 0 ? GAP : 0) + fields[value].whole;
    }
    for (int64_t row = 0; row < results->rows.count; row++)
        marks = wider(marks, display_width(note_mark(page, table_cell_at(results, row, column))));
    const char *name = heading(page, &results->columns, column, results->columns.axes.count);
    page->column_widths[column] = wider(figures + marks, display_width(name));
}

static void measure_stub(struct page *page)
{
    const table_side *rows = &page->table->rows;
    page->stub_width = 0;
    for (int64_t axis = 0; axis < rows->axes.count; axis++) {
        int64_t width = display_width(escaped(page, rows->axes.items[axis]));
        for (int64_t row = 0; row < rows->count; row++)
            width = wider(width, display_width(escaped(page, table_point(rows, row, axis))));
        page->axis_widths[axis] = width;
        page->stub_width += (axis > 0 ? GAP : 0) + width;
    }
}

/* Where a column starts, given where the one before it ends. */
static int64_t column_start(int64_t previous_end)
{
    return previous_end > 0 ? previous_end + COLUMN_GAP : 0;
}

/* The columns from `first` to before `end`. */
struct panel {
    int64_t first;
    int64_t end;
    int64_t width;
};

/* As many columns as fit, and at least one. */
static struct panel fit_panel(const struct page *page, int64_t first, int64_t limit)
{
    struct panel panel = {first, first, page->stub_width};
    for (; panel.end < page->table->columns.count; panel.end++) {
        const int64_t width = column_start(panel.width) + page->column_widths[panel.end];
        if (width > limit && panel.end > first)
            break;
        panel.width = width;
    }
    return panel;
}

/* ---- Writing ---- */

static void put_at(struct page *page, int64_t place, const char *text)
{
    if (!text[0])
        return;
    buffer_repeat(page->out, " ", place - display_width(buffer_text(page->out) + page->line_start));
    buffer_put(page->out, text);
}

static void put_ending_at(struct page *page, int64_t place, const char *text)
{
    put_at(page, place - display_width(text), text);
}

static void end_line(struct page *page)
{
    buffer_put(page->out, "\n");
    page->line_start = page->out->length;
}

static void put_digits(struct page *page, int64_t mean_end, const table_digits *digits)
{
    put_ending_at(page, mean_end, digits->mean);
    if (digits->deviation[0])
        buffer_format(page->out, PLUS_MINUS "%s", digits->deviation);
}

enum { HEADER = -1 };

/* A row's points, without those that the row above has; for the header, the axes' names. */
static void write_stub(struct page *page, int64_t row)
{
    const table_side *rows = &page->table->rows;
    const int64_t last = rows->axes.count - 1;
    const int64_t shared = row == HEADER ? 0 : table_shared_axes(rows, row);
    if (page->nested && row != HEADER && shared < last) {
        put_at(page, 0, heading(page, rows, row, last));
        end_line(page);
    }
    int64_t place = page->nested ? INDENT : 0;
    for (int64_t axis = page->nested ? last : 0; axis <= last; axis++) {
        const char *text = row == HEADER ? rows->axes.items[axis] : table_point(rows, row, axis);
        put_at(page, place, axis < shared ? "" : escaped(page, text));
        place += page->axis_widths[axis] + GAP;
    }
}

/* A cell's figures; for the header, their names. */
static void write_cell(struct page *page, int64_t row, int64_t column, int64_t place)
{
    const table *results = page->table;
    for (int64_t value = 0; value < results->values.count; value++) {
        const struct field *field = &page->fields[column * results->values.count + value];
        place += (value > 0 ? GAP : 0) + field->whole;
        if (row == HEADER) {
            put_ending_at(page, place, escaped(page, results->values.items[value]));
        } else {
            const table_digits digits = digits_at(results, row, column, value);
            put_digits(page, place - field->deviation, &digits);
        }
    }
    if (row != HEADER)
        put_at(page, place, note_mark(page, table_cell_at(results, row, column)));
}

static void write_line(struct page *page, struct panel panel, int64_t row)
{
    write_stub(page, row);
    int64_t end = page->stub_width;
    for (int64_t column = panel.first; column < panel.end; column++) {
        write_cell(page, row, column, column_start(end));
        end = column_start(end) + page->column_widths[column];
    }
    end_line(page);
}

static void write_column_headings(struct page *page, struct panel panel, bool as_rules)
{
    const table_side *columns = &page->table->columns;
    int64_t end = page->stub_width;
    for (int64_t column = panel.first; column < panel.end; column++) {
        put_at(page, column_start(end),
               as_rules ? RULE : heading(page, columns, column, columns->axes.count));
        buffer_repeat(page->out, RULE, as_rules ? page->column_widths[column] - 1 : 0);
        end = column_start(end) + page->column_widths[column];
    }
    end_line(page);
}

static void write_panel(struct page *page, struct panel panel)
{
    end_line(page);
    if (page->table->columns.axes.count > 0) {
        write_column_headings(page, panel, false);
        write_column_headings(page, panel, true);
    }
    write_line(page, panel, HEADER);
    buffer_repeat(page->out, RULE, panel.width);
    end_line(page);
    for (int64_t row = 0; row < page->table->rows.count; row++)
        write_line(page, panel, row);
}

static void write_grid(struct page *page, int64_t limit)
{
    const int64_t columns = page->table->columns.count, axes = page->table->rows.axes.count;
    measure_stub(page);
    for (int64_t column = 0; column < columns; column++)
        measure_column(page, column);
    if (axes > 1 && fit_panel(page, 0, INT64_MAX).width > limit) {
        page->nested = true;
        page->stub_width = INDENT + page->axis_widths[axes - 1];
    }
    for (struct panel panel = {0}; panel.end < columns;) {
        panel = fit_panel(page, panel.end, limit);
        write_panel(page, panel);
    }
}

/* A table without axes: a line for each value. */
static void write_list(struct page *page)
{
    const table *results = page->table;
    int64_t names = 0, means = 0;
    for (int64_t value = 0; value < results->values.count; value++) {
        const table_digits digits = digits_at(results, 0, 0, value);
        names = wider(names, display_width(escaped(page, results->values.items[value])));
        means = wider(means, display_width(digits.mean));
    }
    if (results->values.count > 0)
        end_line(page);
    for (int64_t value = 0; value < results->values.count; value++) {
        const table_digits digits = digits_at(results, 0, 0, value);
        put_at(page, 0, escaped(page, results->values.items[value]));
        put_digits(page, names + COLUMN_GAP + means, &digits);
        end_line(page);
    }
}

static void write_footnotes(struct page *page)
{
    const table *results = page->table;
    if (results->notes.count + results->remarks.count > 0)
        end_line(page);
    for (int64_t i = 0; i < results->notes.count; i++)
        buffer_format(page->out, "[%" PRId64 "] %s\n", i + 1,
                      escaped(page, results->notes.items[i]));
    for (int64_t i = 0; i < results->remarks.count; i++)
        buffer_format(page->out, "%s\n", escaped(page, results->remarks.items[i]));
}

static const char *verdict_of(const feint_run *run)
{
    const bool known = run->status == FEINT_RUN_DONE && FEINT_HAS(feint_run, run, verdict);
    return known ? run->verdict : NULL;
}

static int64_t count_verdict(const table_cell *cell, int64_t runs, const char *verdict)
{
    int64_t count = 0;
    for (int64_t i = 0; i < runs; i++)
        count += verdict_of(cell->runs[i]) && strcmp(verdict_of(cell->runs[i]), verdict) == 0;
    return count;
}

static const char *cell_name(struct page *page, int64_t cell)
{
    const table_side *rows = &page->table->rows, *columns = &page->table->columns;
    heading(page, rows, cell / columns->count, rows->axes.count);
    buffer_put(&page->scratch, rows->axes.count > 0 && columns->axes.count > 0 ? ", " : "");
    table_heading(columns, cell % columns->count, columns->axes.count, &page->scratch, NULL);
    return buffer_text(&page->scratch);
}

/* Each of the cell's verdicts once; with several seeds, how many got it. */
static void write_cell_verdicts(struct page *page, int64_t index, int64_t place)
{
    const table_cell *cell = &page->table->cells[index];
    bool begun = false;
    for (int64_t i = 0; i < cell->planned; i++) {
        const char *verdict = verdict_of(cell->runs[i]);
        if (!verdict || count_verdict(cell, i, verdict) > 0)
            continue;
        put_at(page, INDENT, begun ? "" : cell_name(page, index));
        buffer_put(page->out, begun ? ", " : "");
        put_at(page, place, escaped(page, verdict));
        if (cell->planned > 1)
            buffer_format(page->out, " %" PRId64 "/%" PRId64,
                          count_verdict(cell, cell->planned, verdict), cell->planned);
        begun = true;
    }
    if (begun)
        end_line(page);
}

static void write_verdicts(struct page *page)
{
    const table *results = page->table;
    const int64_t cells = results->rows.count * results->columns.count;
    int64_t audited = 0, names = 0;
    for (int64_t i = 0; i < results->report->run_count; i++)
        audited += verdict_of(results->report->runs[i]) != NULL;
    if (audited == 0)
        return;
    for (int64_t i = 0; i < cells; i++)
        names = wider(names, display_width(cell_name(page, i)));
    buffer_put(page->out,
               "\nDoes the model rely on the marked words? `feint audit` gives the reasons.");
    end_line(page);
    for (int64_t i = 0; i < cells; i++)
        write_cell_verdicts(page, i, INDENT + column_start(names));
}

static void write_page(struct page *page, int64_t limit)
{
    const table *results = page->table;
    const bool has_axes = results->rows.axes.count + results->columns.axes.count > 0;
    buffer_format(page->out, "%s: ", escaped(page, results->report->name));
    table_caption(results, page->out);
    if (!has_axes && results->rows.count > 0)
        buffer_put(page->out, note_mark(page, table_cell_at(results, 0, 0)));
    end_line(page);
    if (has_axes)
        write_grid(page, limit);
    else
        write_list(page);
    write_footnotes(page);
    write_verdicts(page);
}

void write_text(const table *results, int64_t width, buffer *out)
{
    const size_t columns = (size_t)results->columns.count;
    struct page page = {
        .table = results,
        .out = out,
        .axis_widths = calloc((size_t)results->rows.axes.count + 1, sizeof(int64_t)),
        .column_widths = calloc(columns + 1, sizeof(int64_t)),
        .fields = calloc(columns * (size_t)results->values.count + 1, sizeof(struct field)),
    };
    if (page.axis_widths && page.column_widths && page.fields)
        write_page(&page, width);
    else
        out->failed = true;
    out->failed |= page.scratch.failed;
    buffer_free(&page.scratch);
    free(page.axis_widths);
    free(page.column_widths);
    free(page.fields);
}
