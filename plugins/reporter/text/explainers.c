#include "explainers.h"

#include <inttypes.h>
#include <math.h>

#include "results/run_files.h"
#include "results/shares.h"

/* FIGURE_WIDTH holds "<0.001", and MARK_WIDTH the star with its count. */
enum { HEADER = -1, FIGURE_WIDTH = 6, MARK_WIDTH = 2, GAP = 2 };

typedef struct audit_reader {
    const feint_host *host;
    json_t *latest;
} audit_reader;

static const json_t *next_audit(void *context, const feint_run *run)
{
    audit_reader *reader = context;
    json_decref(reader->latest);
    return reader->latest = read_audit(reader->host, run);
}

/* Writes a figure, or for the header its name, and gives the place where its column ends. */
static int64_t put_figure(screen *on, const results_table *results, int64_t place, const char *name,
                          const double *mean)
{
    const int64_t end = place + GAP + wider(display_width(escaped(on, name)), FIGURE_WIDTH);
    const table_digits digits = table_round(results, (table_figure){mean ? *mean : NAN, NAN, 0});
    put_ending_at(on, end, !mean ? escaped(on, name) : digits.mean[0] ? digits.mean : "-");
    return end;
}

static void write_line(screen *on, const results_table *results, const share_table *shares,
                       int64_t cell, int64_t place)
{
    const bool is_row = cell != HEADER;
    put_at(on, 0, is_row ? cell_name(on, results, cell) : "");
    const double first = is_row ? table_average(results, &results->cells[cell], 0).mean : NAN;
    place = put_figure(on, results, place, results->values.items[0], is_row ? &first : NULL);
    for (int64_t i = 0; i < shares->explainers.count; i++, place += MARK_WIDTH) {
        const explainer_share *share = is_row ? share_at(shares, cell, i) : NULL;
        place = put_figure(on, results, place, shares->explainers.items[i],
                           share ? &(double){share_mean(share)} : NULL);
        if (share && share->fooled > 0)
            buffer_put(on->out, "*");
        if (share && share->fooled > 0 && share->fooled < share->seeds)
            buffer_format(on->out, "%" PRId64, share->fooled);
    }
    buffer_clear(&on->scratch);
    if (is_row)
        put_findings(shares, results, cell, &on->scratch);
    put_at(on, place + GAP, is_row ? buffer_text(&on->scratch) : "audit");
    end_line(on);
}

static void write_shares(screen *on, const results_table *results, const share_table *shares)
{
    int64_t names = 0;
    for (int64_t cell = 0; cell < shares->cells; cell++)
        names = wider(names, display_width(cell_name(on, results, cell)));
    buffer_put(on->out, "\nEach explainer's share on the marked words, in percent:\n");
    end_line(on);
    for (int64_t cell = HEADER; cell < shares->cells; cell++)
        if (cell == HEADER || results->cells[cell].planned > 0)
            write_line(on, results, shares, cell, names);
    buffer_put(on->out,
               "\n* It hides a reliance: in every seed, or in as many as the number says.");
    end_line(on);
}

void write_explainers(screen *on, const results_table *results)
{
    share_table shares;
    audit_reader reader = {results->options->host, NULL};
    if (!shares_build(results, next_audit, &reader, &shares))
        on->out->failed = true;
    else if (shares.explainers.count > 0 && results->values.count > 0)
        write_shares(on, results, &shares);
    else
        buffer_put(on->out,
                   "\nThere is no table of explainers, which needs a metric and an audit.\n");
    json_decref(reader.latest);
    shares_free(&shares);
}
