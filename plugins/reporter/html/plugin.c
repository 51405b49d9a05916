/* The reporter that fills in page.html, and saves the figures beside it. */
#include <string.h>

#include "assets.h"
#include "markup.h"
#include "results/check.h"
#include "sections.h"
#include "support/grow.h"

static void write_name(const study *of, buffer *out)
{
    put_html(out, "%s", of->report->name);
}

static void write_penalty(const study *of, buffer *out)
{
    buffer_put(out, study_is_penalised(of) ? "λ" : "");
}

/* A slot is filled in one of three ways. */
static const struct {
    const char *name;
    void (*write)(const study *of, buffer *out);
    void (*draw)(const study *of, figure *into); /* the name is also in the figure's file's */
    const char *text;
} slots[] = {
    {"name", .write = write_name},
    {"progress", .write = write_progress},
    {"subject", .write = write_subject},
    {"penalty", .write = write_penalty},
    {"verdict", .write = write_lone_verdict},
    {"findings", .write = write_lone_findings},
    {"limits", .write = write_lone_limits},
    {"inputs", .write = write_lone_inputs},
    {"verdicts", .write = write_verdicts},
    {"heat-map", .write = write_heat_map},
    {"audits", .write = write_audits},
    {"margin", .write = write_margin},
    {"samples", .write = write_samples},
    {"plain-samples", .write = write_plain_samples},
    {"results", .write = write_results},
    {"tradeoff", .draw = draw_tradeoff},
    {"curves", .draw = draw_curves},
    {"runs", .write = write_runs},
    {"style", .text = page_css},
    {"audit-style", .text = audit_css},
    {"script", .text = page_js},
};

enum { SLOTS = sizeof slots / sizeof *slots };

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

static feint_status write_plot(const study *of, int slot, buffer *out)
{
    figure drawn = {0};
    slots[slot].draw(of, &drawn);
    buffer_put(out, buffer_text(&drawn.page));
    out->failed |= drawn.page.failed;
    const feint_status status = drawn.panels > 0 && of->options->figures
                                    ? save_figure(of, slots[slot].name, &drawn.file)
                                    : FEINT_OK;
    figure_free(&drawn);
    return status;
}

static feint_status fill_slots(const study *of, buffer *filled)
{
    for (int i = 0; i < SLOTS; i++) {
        if (slots[i].draw)
            FEINT_TRY(write_plot(of, i, &filled[i]));
        else if (slots[i].write)
            slots[i].write(of, &filled[i]);
        else
            buffer_put(&filled[i], slots[i].text);
        if (filled[i].failed)
            return out_of_memory(of->options->table.host);
    }
    return FEINT_OK;
}

/* The slot whose name stands at `at`, before a '}'; or NULL. */
static const buffer *find_slot(const char *at, const buffer *filled)
{
    const size_t length = strcspn(at, "}");
    for (int i = 0; i < SLOTS; i++)
        if (strlen(slots[i].name) == length && strncmp(at, slots[i].name, length) == 0)
            return &filled[i];
    return NULL;
}

/* {{NAME}} is a slot's text. {{?NAME}} to {{/}} is left out if that is empty, and {{!NAME}} to
 * {{/}} if it is not; these nest. Only the template is searched for tags, never what fills them. */
static feint_status write_page(const study *of, const buffer *filled, buffer *out)
{
    const char *rest = page_html;
    int left_out = 0; /* the depth within a part that is left out */
    for (const char *tag; (tag = strstr(rest, "{{")); rest = tag + strcspn(tag, "}") + 2) {
        buffer_add(out, rest, left_out ? 0 : tag - rest);
        const char sign = tag[2];
        const bool opens = sign == '?' || sign == '!';
        const buffer *slot = find_slot(tag + 2 + opens, filled);
        if (sign == '/')
            left_out -= left_out > 0;
        else if (!slot)
            return feint_fail(of->options->table.host, FEINT_FAILED,
                              "page.html has an unknown slot");
        else if (opens)
            left_out += left_out > 0 || (slot->length > 0) != (sign == '?');
        else if (!left_out)
            buffer_put(out, buffer_text(slot));
    }
    buffer_put(out, rest);
    if (out->failed)
        return out_of_memory(of->options->table.host);
    return of->report->write(of->report, of->options->table.file, buffer_text(out), out->length);
}

static feint_status html_report(void *self, const feint_report *report)
{
    study sweep;
    buffer page = {0}, filled[SLOTS] = {0};
    feint_status status = study_build(self, report, &sweep);
    if (status == FEINT_OK)
        status = fill_slots(&sweep, filled);
    if (status == FEINT_OK)
        status = write_page(&sweep, filled, &page);
    for (int i = 0; i < SLOTS; i++)
        buffer_free(&filled[i]);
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
