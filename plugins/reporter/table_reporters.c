/* The library of reporters that give one table. */
#include "formats.h"
#include "results/build.h"
#include "results/check.h"
#include "support/grow.h"

struct text_reporter {
    table_options table;
    int64_t width;
    int32_t explainers;
};

enum format { TEXT, CSV, LATEX };

static feint_status deliver(const table_options *options, const feint_report *report,
                            const buffer *document)
{
    if (document->failed)
        return out_of_memory(options->host);
    if (!options->file)
        return report->print(report, buffer_text(document), document->length);
    return report->write(report, options->file, buffer_text(document), document->length);
}

static feint_status report_as(enum format format, void *self, const feint_report *report)
{
    results_table results;
    feint_status status = table_build(self, report, format != CSV, &results);
    if (status == FEINT_OK) {
        const struct text_reporter *text = self;
        buffer document = {0};
        if (format == TEXT)
            write_text(&results, text->width, text->explainers, &document);
        else if (format == CSV)
            write_csv(&results, &document);
        else
            write_latex(&results, &document);
        status = deliver(self, report, &document);
        buffer_free(&document);
    }
    table_free(&results);
    return status;
}

static feint_status text_report(void *self, const feint_report *report)
{
    return report_as(TEXT, self, report);
}

static feint_status csv_report(void *self, const feint_report *report)
{
    return report_as(CSV, self, report);
}

static feint_status latex_report(void *self, const feint_report *report)
{
    return report_as(LATEX, self, report);
}

#define REPORTER_INTERFACE(slot)                                                                   \
    FEINT_INTERFACES(FEINT_INTERFACE(                                                              \
        FEINT_REPORTER, (&(const feint_reporter){sizeof(feint_reporter), .check = table_check,     \
                                                 .report = (slot)})))

#define FILE_HELP "The file to write, relative to the results folder."

static const feint_plugin text_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct text_reporter),
    .kind = "reporter",
    .name = "text",
    .summary = "Prints the results as an aligned table.",
    .options = FEINT_OPTIONS(
        TABLE_OPTIONS, TABLE_DIGITS_OPTION,
        FEINT_TEXT(table_options, file, NULL, FILE_HELP " By default the table is printed."),
        FEINT_INTEGER(struct text_reporter, width, "120", 20, 100000,
                      "A table wider than this many characters is rearranged, or cut into "
                      "panels."),
        FEINT_FLAG(struct text_reporter, explainers, "false",
                   "Adds a table of each explainer's share on the marked words, from the audits.")),
    .interfaces = REPORTER_INTERFACE(text_report),
};

static const feint_plugin csv_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(table_options),
    .kind = "reporter",
    .name = "csv",
    .summary = "Writes the results as CSV, for a spreadsheet or a script.",
    .options = FEINT_OPTIONS(TABLE_OPTIONS,
                             FEINT_INTEGER(table_options, digits, NULL, 0, 9,
                                           "Rounds to this many decimal places, as the text "
                                           "reporter does. By default ten significant digits."),
                             FEINT_TEXT(table_options, file, "results.csv", FILE_HELP)),
    .interfaces = REPORTER_INTERFACE(csv_report),
};

static const feint_plugin latex_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(table_options),
    .kind = "reporter",
    .name = "latex",
    .summary = "Writes the results as a LaTeX tabular that uses the booktabs package.",
    .options = FEINT_OPTIONS(TABLE_OPTIONS, TABLE_DIGITS_OPTION,
                             FEINT_TEXT(table_options, file, "results.tex", FILE_HELP)),
    .interfaces = REPORTER_INTERFACE(latex_report),
};

FEINT_LIBRARY(&text_plugin, &csv_plugin, &latex_plugin);
