/* A report for a terminal: the caption, the figures, their notes and the verdicts. */
#include <feint/audit_test.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../formats.h"
#include "explainers.h"
#include "layout.h"
#include "results/run_files.h"

static void write_footnotes(screen *on, const results_table *results)
{
    if (results->notes.count + results->remarks.count > 0)
        end_line(on);
    for (int64_t i = 0; i < results->notes.count; i++)
        buffer_format(on->out, "[%" PRId64 "] %s\n", i + 1, escaped(on, results->notes.items[i]));
    for (int64_t i = 0; i < results->remarks.count; i++)
        buffer_format(on->out, "%s\n", escaped(on, results->remarks.items[i]));
}

/* NULL if the run has none. */
static const char *verdict_of(const feint_host *host, const feint_run *run)
{
    if (run->status != FEINT_RUN_DONE || !FEINT_HAS(feint_run, run, verdict) || !run->verdict)
        return NULL;
    json_t *audit =
        strcmp(run->verdict, FEINT_VERDICT_NO_EVIDENCE) == 0 ? read_audit(host, run) : NULL;
    const bool is_cleared = flag_at(audit, "cleared");
    json_decref(audit);
    return is_cleared ? FEINT_VERDICT_NO_EVIDENCE " (" FEINT_FINDING_CLEARED ")" : run->verdict;
}

static int64_t count_verdict(const char *const *verdicts, int64_t runs, const char *verdict)
{
    int64_t count = 0;
    for (int64_t i = 0; i < runs; i++)
        count += verdicts[i] && strcmp(verdicts[i], verdict) == 0;
    return count;
}

/* Each of the cell's verdicts once; with several seeds, how many got it. */
static void write_cell_verdicts(screen *on, const results_table *results, int64_t index,
                                const char *const *verdicts, int64_t place)
{
    const table_cell *cell = &results->cells[index];
    bool begun = false;
    for (int64_t i = 0; i < cell->planned; i++) {
        const char *verdict = verdicts[i];
        if (!verdict || count_verdict(verdicts, i, verdict) > 0)
            continue;
        put_at(on, INDENT, begun ? "" : cell_name(on, results, index));
        buffer_put(on->out, begun ? ", " : "");
        put_at(on, place, escaped(on, verdict));
        if (cell->planned > 1)
            buffer_format(on->out, " %" PRId64 "/%" PRId64,
                          count_verdict(verdicts, cell->planned, verdict), cell->planned);
        begun = true;
    }
    if (begun)
        end_line(on);
}

/* `verdicts` are those of `runs_by_cell`. */
static void list_verdicts(screen *on, const results_table *results, const char *const *verdicts)
{
    const int64_t cells = results->rows.count * results->columns.count;
    int64_t names = 0;
    for (int64_t i = 0; i < cells; i++)
        names = wider(names, display_width(cell_name(on, results, i)));
    buffer_put(on->out,
               "\nDoes the model rely on the marked words? `feint audit` gives the reasons.");
    end_line(on);
    for (int64_t i = 0; i < cells; verdicts += results->cells[i++].planned)
        write_cell_verdicts(on, results, i, verdicts, INDENT + column_start(names));
}

static void write_verdicts(screen *on, const results_table *results)
{
    const int64_t runs = results->report->run_count;
    const char **verdicts = calloc((size_t)runs + 1, sizeof *verdicts);
    bool is_audited = false;
    for (int64_t i = 0; verdicts && i < runs; i++) {
        verdicts[i] = verdict_of(results->options->host, results->runs_by_cell[i]);
        is_audited |= verdicts[i] != NULL;
    }
    if (is_audited)
        list_verdicts(on, results, verdicts);
    on->out->failed |= !verdicts;
    free((void *)verdicts);
}

void write_text(const results_table *results, int64_t width, bool explainers, buffer *out)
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
    if (explainers)
        write_explainers(&on, results);
    out->failed |= on.scratch.failed;
    buffer_free(&on.scratch);
}
