#include "results/build.h"

#include <stdlib.h>
#include <string.h>

#include "results/differences.h"
#include "results/figures.h"
#include "results/notes.h"
#include "support/grow.h"

/* Zeroed; unlike calloc, it gives NULL for a failure alone. */
static void *new_array(int64_t count, size_t item_size)
{
    return calloc((size_t)count + 1, item_size);
}

static void choose_axes(results_table *in)
{
    text_set named = {0};
    text_set_add_all(&named, in->options->rows);
    text_set_add_all(&named, in->options->columns);
    text_set_add(&named, TABLE_SEED_AXIS);
    for (int64_t i = 0; i < in->report->run_count; i++)
        for (const feint_named_text *axis = in->report->runs[i]->axes; axis->name; axis++)
            if (text_set_find(&named, axis->name) < 0)
                text_set_add(&in->rows.axes, axis->name);
    text_set_add_all(&in->rows.axes, in->options->rows);
    text_set_add_all(&in->columns.axes, in->options->columns);
    in->rows.axes.failed |= named.failed;
    text_set_free(&named);
}

static bool choose_values(results_table *in, bool with_parts)
{
    text_set scored = {0};
    for (int64_t i = 0; i < in->report->run_count; i++)
        for (const feint_named_value *score = table_scores(in, in->report->runs[i]); score->name;
             score++)
            text_set_add(&scored, score->name);

    text_set_add_all(&in->values, in->options->values);
    for (int64_t i = 0; i < in->values.count && scored.count > 0; i++)
        if (text_set_find(&scored, in->values.items[i]) < 0 &&
            !table_time_unit(in->values.items[i]))
            feint_warn(in->options->host, "no run has a value called '%s'", in->values.items[i]);
    if (in->values.count == 0)
        for (int64_t i = 0; i < scored.count; i++)
            if (with_parts || !strchr(scored.items[i], '/'))
                text_set_add(&in->values, scored.items[i]);

    const bool failed = scored.failed || in->values.failed;
    text_set_free(&scored);
    return !failed;
}

/* A run, with the place of its point on each of a side's axes. */
struct ranked_run {
    int64_t run;
    int64_t axes;
    const int64_t *ranks;
};

static int compare_ranks(const void *first, const void *second)
{
    const struct ranked_run *a = first, *b = second;
    for (int64_t axis = 0; axis < a->axes; axis++)
        if (a->ranks[axis] != b->ranks[axis])
            return a->ranks[axis] < b->ranks[axis] ? -1 : 1;
    return 0;
}

/* Points keep the sweep's order. `ranks` is [runs, axes]. */
static bool rank_points(const feint_report *report, const text_set *axes, int64_t *ranks)
{
    bool failed = false;
    for (int64_t axis = 0; axis < axes->count; axis++) {
        text_set points = {0};
        for (int64_t run = 0; run < report->run_count; run++)
            ranks[run * axes->count + axis] =
                text_set_add(&points, table_point_of(report->runs[run], axes->items[axis]));
        failed |= points.failed;
        text_set_free(&points);
    }
    return !failed;
}

/* Lists the side's rows or columns, and gives each run's in `places`. */
static bool arrange_side(const feint_report *report, table_side *side, int64_t *places)
{
    const int64_t runs = report->run_count, axes = side->axes.count;
    int64_t *ranks = new_array(runs * axes, sizeof *ranks);
    struct ranked_run *order = new_array(runs, sizeof *order);
    side->points = new_array(runs * axes, sizeof *side->points);
    const bool ranked = ranks && order && side->points && !side->axes.failed &&
                        rank_points(report, &side->axes, ranks);
    if (ranked) {
        for (int64_t run = 0; run < runs; run++)
            order[run] = (struct ranked_run){run, axes, ranks + run * axes};
        qsort(order, (size_t)runs, sizeof *order, compare_ranks);
        for (int64_t i = 0; i < runs; i++) {
            side->count += i == 0 || compare_ranks(&order[i - 1], &order[i]) != 0;
            places[order[i].run] = side->count - 1;
            for (int64_t axis = 0; axis < axes; axis++)
                side->points[(side->count - 1) * axes + axis] =
                    table_point_of(report->runs[order[i].run], side->axes.items[axis]);
        }
    }
    free(order);
    free(ranks);
    return ranked;
}

static bool fill_cells(results_table *in, const int64_t *rows, const int64_t *columns)
{
    const int64_t runs = in->report->run_count, cells = in->rows.count * in->columns.count;
    in->cells = new_array(cells, sizeof *in->cells);
    in->runs_by_cell = new_array(runs, sizeof *in->runs_by_cell);
    if (!in->cells || !in->runs_by_cell)
        return false;
    for (int64_t run = 0; run < runs; run++)
        in->cells[rows[run] * in->columns.count + columns[run]].planned++;

    const feint_run **end = in->runs_by_cell;
    for (table_cell *cell = in->cells; cell < in->cells + cells; cell++) {
        end += cell->planned;
        cell->runs = end;
        in->seeds = cell->planned > in->seeds ? cell->planned : in->seeds;
    }
    for (int64_t run = runs - 1; run >= 0; run--) {
        table_cell *cell = &in->cells[rows[run] * in->columns.count + columns[run]];
        *--cell->runs = in->report->runs[run];
        cell->finished += in->report->runs[run]->status == FEINT_RUN_DONE;
    }
    return true;
}

feint_status table_build(const table_options *options, const feint_report *report, bool brief,
                         results_table *built)
{
    *built = (results_table){.options = options, .report = report};
    choose_axes(built);
    int64_t *rows = new_array(report->run_count, sizeof *rows);
    int64_t *columns = new_array(report->run_count, sizeof *columns);
    const bool whole =
        rows && columns && arrange_side(report, &built->rows, rows) &&
        arrange_side(report, &built->columns, columns) && fill_cells(built, rows, columns) &&
        choose_values(built, !brief || built->rows.count * built->columns.count == 1) &&
        table_compare(built) && table_annotate(built);
    free(rows);
    free(columns);
    return whole ? FEINT_OK : out_of_memory(options->host);
}
