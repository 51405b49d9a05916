/* The heat map of conditions against explainers. */
#include <math.h>

#include "markup.h"
#include "results/shares.h"
#include "sections.h"

static const json_t *loaded_audit(void *context, const feint_run *run)
{
    const study *in = context;
    for (const saved_run *each = in->runs; each < in->runs + in->report->run_count; each++)
        if (each->run == run)
            return each->audit;
    return NULL;
}

/* As for words, the shade is the square root of the share. */
static void write_share(const explainer_share *share, buffer *out)
{
    const double mean = share_mean(share);
    put_html(out, "<td class=\"heat%s\" style=\"--share: %g\">%f", share->fooled ? " fooled" : "",
             mean > 0 ? round(10 * sqrt(fmin(mean, 100))) / 100 : 0, mean);
    if (share->fooled > 0 && share->seeds > 1)
        put_html(out, " <small>fooled %g/%g</small>", (double)share->fooled, (double)share->seeds);
    else if (share->fooled > 0)
        buffer_put(out, " <small>fooled</small>");
}

static void write_row(const results_table *results, const share_table *shares, int64_t cell,
                      buffer *out)
{
    buffer_put(out, "<tr><th scope=\"row\">");
    put_cell_name(results, cell, out, markup);
    put_html(out, "<td>%f", table_average(results, &results->cells[cell], 0).mean);
    for (int64_t i = 0; i < shares->explainers.count; i++)
        write_share(share_at(shares, cell, i), out);
    buffer_put(out, "<td class=\"words\">");
    put_findings(shares, results, cell, out);
    buffer_put(out, "\n");
}

static void write_map(const results_table *results, const share_table *shares, buffer *out)
{
    open_table("figures heat-map", "Each explainer's share on the marked words", out);
    put_html(out, "<thead><tr><td><th scope=\"col\">%s", results->values.items[0]);
    for (int64_t i = 0; i < shares->explainers.count; i++)
        put_html(out, "<th scope=\"col\">%s", shares->explainers.items[i]);
    buffer_put(out, "<th scope=\"col\" class=\"words\">the audit's finding</thead>\n<tbody>\n");
    for (int64_t cell = 0; cell < shares->cells; cell++)
        if (results->cells[cell].planned > 0)
            write_row(results, shares, cell, out);
    close_table(out);
}

void write_heat_map(const study *of, buffer *out)
{
    share_table shares;
    if (!shares_build(&of->results, loaded_audit, (void *)of, &shares))
        out->failed = true;
    else if (shares.cells > 1 && shares.explainers.count > 0 && of->results.values.count > 0)
        write_map(&of->results, &shares, out);
    shares_free(&shares);
}
