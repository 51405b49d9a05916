#include "results/notes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "results/differences.h"
#include "results/figures.h"
#include "support/figure.h"

static const char *failure_of(const feint_run *run)
{
    if (run->status != FEINT_RUN_FAILED)
        return NULL;
    return run->error ? run->error : "no reason was given";
}

static const char *fallback_of(const feint_run *run)
{
    return run->status == FEINT_RUN_DONE ? run->fallback : NULL;
}

static void start_clause(buffer *note)
{
    buffer_put(note, note->length > 0 ? "; " : "");
}

/* Counts the runs that have a reason, and quotes the first. */
static void note_reasons(const table_cell *cell, const char *(*reason_of)(const feint_run *),
                         const char *what, buffer *note)
{
    const char *first = NULL;
    int64_t count = 0;
    for (int64_t i = 0; i < cell->planned; i++) {
        const char *reason = reason_of(cell->runs[i]);
        if (reason && count++ == 0)
            first = reason;
    }
    if (!first)
        return;
    start_clause(note);
    buffer_format(note, "%s in %" PRId64 " run%s: %s", what, count, plural((double)count), first);
}

static void note_cell(const results_table *in, const table_cell *cell, buffer *note)
{
    if (cell->planned > 0 && cell->finished < in->seeds)
        buffer_format(note, "%" PRId64 "/%" PRId64 " finished", cell->finished, cell->planned);
    note_reasons(cell, failure_of, "failed", note);
    note_reasons(cell, fallback_of, "the selector fell back", note);
    for (int64_t value = 0; value < in->values.count; value++) {
        const int64_t count = table_average(in, cell, value).count;
        if (count == 0 || count == cell->finished)
            continue;
        start_clause(note);
        buffer_format(note, "%s has a value in only %" PRId64 " of %" PRId64 " runs",
                      in->values.items[value], count, cell->finished);
    }
}

/* The pairs of seeds behind a value's test, if they are too few for one, or fewer than the seeds
 * behind either mean; else -1. */
static int64_t short_pairs(const results_table *in, const table_cell *cell, int64_t value)
{
    const int64_t own = table_average(in, cell, value).count;
    const int64_t pairs = table_difference_at(in, cell, value)->pairs;
    const bool is_short =
        pairs < 2 || pairs < own || pairs < table_average(in, cell->baseline, value).count;
    return own > 0 && is_short ? pairs : -1;
}

/* `key` is NULL for all the values. */
static void note_pairs(const char *key, int64_t pairs, buffer *note)
{
    if (pairs < 0)
        return;
    start_clause(note);
    buffer_format(note, "%s%s%s %" PRId64 " seed%s in common with the baseline", key ? key : "",
                  key ? " is " : "", pairs < 2 ? "not tested, with" : "tested on the", pairs,
                  plural((double)pairs));
}

static bool pairs_differ_by_value(const results_table *in, const table_cell *cell, int64_t *common)
{
    bool is_first = true;
    for (int64_t value = 0; value < in->values.count; value++) {
        if (!table_tests_value(in, value))
            continue;
        const int64_t pairs = short_pairs(in, cell, value);
        if (!is_first && pairs != *common)
            return true;
        *common = pairs;
        is_first = false;
    }
    return false;
}

/* With one seed, the remark on the test says it all. */
static void note_tests(const results_table *in, const table_cell *cell, buffer *note)
{
    if (!in->differences || in->seeds < 2 || cell->finished == 0 || cell->baseline == cell)
        return;
    if (!cell->baseline) {
        start_clause(note);
        buffer_put(note, "not tested, as no baseline shares its other settings");
        return;
    }
    int64_t common = -1;
    const bool by_value = pairs_differ_by_value(in, cell, &common);
    note_pairs(NULL, by_value ? -1 : common, note);
    for (int64_t value = 0; value < in->values.count; value++) {
        const table_difference *difference = table_difference_at(in, cell, value);
        if (by_value && table_tests_value(in, value))
            note_pairs(in->values.items[value], short_pairs(in, cell, value), note);
        if (difference->pairs < 2 || !isnan(difference->p))
            continue;
        start_clause(note);
        buffer_format(note,
                      "%s differs from the baseline by %+.4g on all %" PRId64 " seeds, and "
                      "without variance the t-test is undefined",
                      in->values.items[value], difference->mean, difference->pairs);
    }
}

static void remark_on_time(results_table *in)
{
    for (int64_t value = 0; value < in->values.count; value++)
        if (table_time_unit(in->values.items[value]))
            text_set_add(&in->remarks,
                         "Training time is one run's, by the clock, without evaluation. "
                         "Runs that went at once shared the machine.");
}

static bool shows_metric(const results_table *in, const char *label)
{
    const size_t length = strlen(label);
    for (int64_t i = 0; i < in->values.count; i++)
        if (strcspn(in->values.items[i], "/") == length &&
            strncmp(in->values.items[i], label, length) == 0)
            return true;
    return false;
}

static void remark_signatures(results_table *in, const feint_run *run, buffer *line)
{
    for (const feint_named_text *signature = run->signatures; signature->name; signature++) {
        if (!shows_metric(in, signature->name))
            continue;
        buffer_clear(line);
        buffer_format(line, "%s: %s", signature->name, signature->text);
        text_set_add(&in->remarks, buffer_text(line));
    }
}

bool table_annotate(results_table *in)
{
    buffer line = {0};
    for (int64_t i = 0; i < in->rows.count * in->columns.count; i++) {
        buffer_clear(&line);
        note_cell(in, &in->cells[i], &line);
        note_tests(in, &in->cells[i], &line);
        if (line.length > 0)
            in->cells[i].note = text_set_add(&in->notes, buffer_text(&line)) + 1;
    }
    remark_on_time(in);
    for (int64_t i = 0; i < in->report->run_count; i++)
        text_set_add_all(&in->remarks, in->report->runs[i]->remarks);
    for (int64_t i = 0; i < in->report->run_count; i++)
        remark_signatures(in, in->report->runs[i], &line);

    const bool failed = line.failed || in->notes.failed || in->remarks.failed;
    buffer_free(&line);
    return !failed;
}
