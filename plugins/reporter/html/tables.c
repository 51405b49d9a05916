/* The table of results, and the list of runs. */
#include <inttypes.h>

#include "markup.h"
#include "sections.h"

/* ---- Results ---- */

static void write_header(const results_table *results, buffer *out)
{
    const table_side *columns = &results->columns;
    buffer_put(out, "<thead>");
    if (columns->axes.count > 0) {
        buffer_put(out, "<tr>");
        buffer_repeat(out, "<td></td>", results->rows.axes.count);
        for (int64_t column = 0; column < columns->count; column++) {
            buffer_format(out, "<th scope=\"colgroup\" colspan=\"%" PRId64 "\"><span>",
                          results->values.count);
            table_heading(columns, column, columns->axes.count, out, markup);
            buffer_put(out, "</span></th>");
        }
        buffer_put(out, "</tr>\n");
    }
    buffer_put(out, "<tr>");
    for (int64_t axis = 0; axis < results->rows.axes.count; axis++)
        put_between(out, "<th scope=\"col\" class=\"stub\">", results->rows.axes.items[axis],
                    "</th>");
    for (int64_t column = 0; column < columns->count; column++)
        for (int64_t value = 0; value < results->values.count; value++)
            put_between(out, "<th scope=\"col\">", results->values.items[value], "</th>");
    buffer_put(out, "</tr></thead>\n");
}

/* `difference` may be NULL. */
static void write_mark(const table_difference *difference, buffer *out)
{
    if (difference && difference->is_marked)
        buffer_format(out,
                      "<b title=\"%+.4g from the baseline; corrected p = %.2g\">" TABLE_MARK "</b>",
                      difference->mean, difference->corrected_p);
}

static void write_cell(const results_table *results, const table_cell *cell, buffer *out)
{
    for (int64_t value = 0; value < results->values.count; value++) {
        const table_digits digits = table_round(results, table_average(results, cell, value));
        put_between(out, "<td>", digits.mean[0] ? digits.mean : "–", "");
        if (results->seeds > 1) { /* an empty one keeps the means in line */
            put_between(out, digits.deviation[0] ? " <small>± " : " <small>", digits.deviation, "");
            write_mark(table_difference_at(results, cell, value), out);
            buffer_put(out, "</small>");
        }
        if (cell->note > 0 && value == results->values.count - 1)
            buffer_format(out, "<sup><a href=\"#note-%" PRId64 "\">[%" PRId64 "]</a></sup>",
                          cell->note, cell->note);
        buffer_put(out, "</td>");
    }
}

static void write_row(const results_table *results, int64_t row, buffer *out)
{
    const table_side *rows = &results->rows;
    const int64_t shared = table_shared_axes(rows, row);
    buffer_put(out, shared == 0 && rows->axes.count > 1 ? "<tr class=\"first\">" : "<tr>");
    for (int64_t axis = 0; axis < rows->axes.count; axis++)
        put_between(out,
                    axis < shared ? "<th scope=\"row\" class=\"ditto\">" : "<th scope=\"row\">",
                    table_point(rows, row, axis), "</th>");
    for (int64_t column = 0; column < results->columns.count; column++)
        write_cell(results, table_cell_at(results, row, column), out);
    buffer_put(out, "</tr>\n");
}

static void write_notes(const results_table *results, buffer *out)
{
    buffer_put(out, "<div class=\"notes\"><p>Scores on the ");
    table_caption(results, out);
    buffer_put(out, ".</p>\n");
    for (int64_t note = 1; note <= results->notes.count; note++) {
        buffer_format(out, "<p id=\"note-%" PRId64 "\">[%" PRId64 "] ", note, note);
        put_between(out, "", results->notes.items[note - 1], "</p>\n");
    }
    for (int64_t i = 0; i < results->remarks.count; i++)
        put_between(out, "<p>", results->remarks.items[i], "</p>\n");
    buffer_put(out, "</div>\n");
}

void write_results(const study *of, buffer *out)
{
    const results_table *results = &of->results;
    if (results->values.count == 0 || is_direct_audit(of))
        return;
    open_table("results", "Table of results", out);
    write_header(results, out);
    buffer_put(out, "<tbody>\n");
    for (int64_t row = 0; row < results->rows.count; row++)
        write_row(results, row, out);
    close_table(out);
    write_notes(results, out);
}

/* ---- Runs ---- */

static int64_t runs_with(const feint_report *report, int32_t status)
{
    int64_t count = 0;
    for (int64_t i = 0; i < report->run_count; i++)
        count += report->runs[i]->status == status;
    return count;
}

void write_progress(const study *of, buffer *out)
{
    const int64_t failed = runs_with(of->report, FEINT_RUN_FAILED);
    const int64_t stopped = runs_with(of->report, FEINT_RUN_STOPPED);
    put_count(out, of->report->run_count, "run");
    if (failed > 0)
        buffer_format(out, ", <strong>%" PRId64 " failed</strong>", failed);
    if (stopped > 0)
        buffer_format(out, ", <strong>%" PRId64 " not finished</strong>", stopped);
}

static void write_run(const saved_run *saved, buffer *out)
{
    const feint_run *run = saved->run;
    const bool done = run->status == FEINT_RUN_DONE;
    put_between(out, "<tr><th scope=\"row\">", file_name(run->folder), "</th>");
    if (done)
        buffer_format(out, "<td>done<td>%" PRId64 "<td>", run->selected_epoch);
    else
        buffer_format(out, "<td><strong>%s</strong><td>–<td>",
                      run->status == FEINT_RUN_FAILED ? "failed" : "not finished");
    if (run->error)
        put_between(out, "<p>", run->error, "</p>");
    for (const char *const *warning = run->warnings; *warning; warning++)
        put_between(out, "<p>", *warning, "</p>");
    if (done && run->selected_epoch > 0 && json_array_size(saved->log) == 0)
        buffer_put(out, "<p>no readable log, so no learning curve</p>");
    buffer_put(out, "</tr>\n");
}

void write_runs(const study *of, buffer *out)
{
    if (of->report->run_count == 0 || is_direct_audit(of))
        return;
    open_table("runs", "Table of runs", out);
    buffer_put(out, "<thead><tr><th scope=\"col\">folder<th scope=\"col\">status"
                    "<th scope=\"col\">epoch kept<th scope=\"col\">notes</thead>\n<tbody>\n");
    for (int64_t i = 0; i < of->report->run_count; i++)
        write_run(&of->runs[i], out);
    close_table(out);
}
