/* The reporter that fills in page.html, and saves the figures beside it. */
#include <string.h>

#include "assets.h"
#include "markup.h"
#include "results/check.h"
#include "sections.h"
#include "support/grow.h"

static const struct {
    const char *name; /* of its slot, and in its file's */
    void (*draw)(const study *of, figure *into);
    const char *absence;
} plots[] = {
    {"tradeoff", draw_tradeoff,
     "This plot needs a sweep of conditions, with metrics for accuracy and for attention."},
    {"curves", draw_curves, "No run has a log of its training."},
};

static void write_name(const study *of, buffer *out)
{
    buffer_escape(out, of->report->name, markup);
}

static const struct {
    const char *name;
    void (*write)(const study *of, buffer *out); /* or else */
    const char *text;
} slots[] = {
    {"name", .write = write_name},         {"progress", .write = write_progress},
    {"verdicts", .write = write_verdicts}, {"samples", .write = write_samples},
    {"results", .write = write_results},   {"runs", .write = write_runs},
    {"style", .text = page_css},           {"script", .text = page_js},
};

/* For report.html, report-NAME.svg. */
static feint_status save_figure(const study *of, const char *name, const buffer *svg)
{
    const char *page = of->options->table.file, *dot = strrchr(page, '.');
    const size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - page) : strlen(page);
    buffer path = {0};
    buffer_format(&path, "%.*s-%s.svg", (int)stem, page, name);
    const feint_status status =
        path.failed || svg->failed
            ? out_of_memory(of->options->table.host)
            : of->report->write(of->report, buffer_text(&path), buffer_text(svg), svg->length);
    buffer_free(&path);
    return status;
}

static feint_status write_plot(const study *of, size_t plot, buffer *out)
{
    figure drawn = {0};
    plots[plot].draw(of, &drawn);
    if (drawn.panels == 0)
        buffer_format(out, "<p class=\"absent\">%s</p>\n", plots[plot].absence);
    buffer_put(out, buffer_text(&drawn.page));
    out->failed |= drawn.page.failed;
    const feint_status status = drawn.panels > 0 && of->options->figures
                                    ? save_figure(of, plots[plot].name, &drawn.file)
                                    : FEINT_OK;
    figure_free(&drawn);
    return status;
}

static bool is_slot(const char *at, const char *name)
{
    return strncmp(at, name, strlen(name)) == 0 && at[strlen(name)] == '}';
}

static feint_status fill_slot(const study *of, const char *at, buffer *out)
{
    for (size_t i = 0; i < sizeof plots / sizeof *plots; i++)
        if (is_slot(at, plots[i].name))
            return write_plot(of, i, out);
    for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
        if (!is_slot(at, slots[i].name))
            continue;
        if (slots[i].write)
            slots[i].write(of, out);
        else
            buffer_put(out, slots[i].text);
        return FEINT_OK;
    }
    return feint_fail(of->options->table.host, FEINT_FAILED, "page.html has an unknown slot");
}

/* Only the template is searched for {{slots}}, never what fills them. */
static feint_status write_page(const study *of, buffer *out)
{
    const char *rest = page_html;
    for (const char *slot; (slot = strstr(rest, "{{"));) {
        buffer_add(out, rest, slot - rest);
        FEINT_TRY(fill_slot(of, slot + 2, out));
        rest = slot + strcspn(slot, "}") + 2;
    }
    buffer_put(out, rest);
    if (out->failed)
        return out_of_memory(of->options->table.host);
    return of->report->write(of->report, of->options->table.file, buffer_text(out), out->length);
}

static feint_status html_report(void *self, const feint_report *report)
{
    study sweep;
    buffer page = {0};
    feint_status status = study_build(self, report, &sweep);
    if (status == FEINT_OK)
        status = write_page(&sweep, &page);
    buffer_free(&page);
    study_free(&sweep);
    return status;
}

static feint_status html_check(void *self, const char *const *axes, const char *const *metrics)
{
    const page_options *options = self;
    FEINT_TRY(table_check_key(options->table.host, "accuracy", options->accuracy, metrics));
    FEINT_TRY(table_check_key(options->table.host, "attention", options->attention, metrics));
    return table_check(self, axes, metrics);
}

static const feint_reporter reporter = {sizeof reporter, .check = html_check,
                                        .report = html_report};

static const feint_plugin html_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(page_options),
    .kind = "reporter",
    .name = "html",
    .summary = "Writes one self-contained page of verdicts, shaded sentences, results and plots.",
    .options = FEINT_OPTIONS(
        TABLE_OPTIONS, TABLE_DIGITS_OPTION,
        FEINT_TEXT(table_options, file, "report.html",
                   "The page to write, relative to the results folder."),
        FEINT_TEXT(page_options, accuracy, NULL,
                   "The metric that the plots show as accuracy, as a label or label/part. By "
                   "default accuracy, or else the first that is neither loss nor attention."),
        FEINT_TEXT(page_options, attention, NULL,
                   "The metric that the plots show as attention. By default attention-ratio."),
        FEINT_FLAG(page_options, figures, "true",
                   "Also saves the plots as SVG files, named after the page.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_REPORTER, &reporter)),
};

FEINT_LIBRARY(&html_plugin);
