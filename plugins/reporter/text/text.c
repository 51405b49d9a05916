/* A report for a terminal: the caption, the figures, their notes and the verdicts. */
#include <inttypes.h>
#include <string.h>

#include "../formats.h"
#include "layout.h"

static void write_footnotes(screen *on, const results_table *results)
{
    if (results->notes.count + results->remarks.count > 0)
        end_line(on);
    for (int64_t i = 0; i < results->notes.count; i++)
        buffer_format(on->out, "[%" PRId64 "] %s\n", i + 1, escaped(on, results->notes.items[i]));
    for (int64_t i = 0; i < results->remarks.count; i++)
        buffer_format(on->out, "%s\n", escaped(on, results->remarks.items[i]));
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

static const char *cell_name(screen *on, const results_table *results, int64_t cell)
{
    const table_side *rows = &results->rows, *columns = &results->columns;
    heading(on, rows, cell / columns->count, rows->axes.count);
    buffer_put(&on->scratch, rows->axes.count > 0 && columns->axes.count > 0 ? ", " : "");
    table_heading(columns, cell % columns->count, columns->axes.count, &on->scratch, NULL);
    return buffer_text(&on->scratch);
}

/* Each of the cell's verdicts once; with several seeds, how many got it. */
static void write_cell_verdicts(screen *on, const results_table *results, int64_t index,
                                int64_t place)
{
    const table_cell *cell = &results->cells[index];
    bool begun = false;
    for (int64_t i = 0; i < cell->planned; i++) {
        const char *verdict = verdict_of(cell->runs[i]);
        if (!verdict || count_verdict(cell, i, verdict) > 0)
            continue;
        put_at(on, INDENT, begun ? "" : cell_name(on, results, index));
        buffer_put(on->out, begun ? ", " : "");
        put_at(on, place, escaped(on, verdict));
        if (cell->planned > 1)
            buffer_format(on->out, " %" PRId64 "/%" PRId64,
                          count_verdict(cell, cell->planned, verdict), cell->planned);
        begun = true;
    }
    if (begun)
        end_line(on);
}

static void write_verdicts(screen *on, const results_table *results)
{
    const int64_t cells = results->rows.count * results->columns.count;
    int64_t audited = 0, names = 0;
    for (int64_t i = 0; i < results->report->run_count; i++)
        audited += verdict_of(results->report->runs[i]) != NULL;
    if (audited == 0)
        return;
    for (int64_t i = 0; i < cells; i++)
        names = wider(names, display_width(cell_name(on, results, i)));
    buffer_put(on->out,
               "\nDoes the model rely on the marked words? `feint audit` gives the reasons.");
    end_line(on);
    for (int64_t i = 0; i < cells; i++)
        write_cell_verdicts(on, results, i, INDENT + column_start(names));
}

void write_text(const results_table *results, int64_t width, buffer *out)
{
    screen on = {.out = out};
    const bool has_axes = results->rows.axes.count + results->columns.axes.count > 0;
    buffer_format(out, "%s: ", escaped(&on, results->report->name));
    table_caption(results, out);
    if (!has_axes && results->rows.count > 0)
        buffer_put(out, note_mark(&on, table_cell_at(results, 0, 0)));
    end_line(&on);
    if (has_axes)
        write_table(&on, results, width);
    else
        write_list(&on, results);
    write_footnotes(&on, results);
    write_verdicts(&on, results);
    out->failed |= on.scratch.failed;
    buffer_free(&on.scratch);
}
