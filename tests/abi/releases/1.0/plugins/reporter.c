/* Prints each run's test results as a Markdown list. To store a file instead, use the report's
 * `write`. <feint/reporter.h> has the contract. */
#include <ctype.h>
#include <feint/reporter.h>
#include <math.h>
#include <string.h>

/* An instance. The host fills in the first field, and one for each option. */
struct list {
    const feint_host *host;
    int64_t digits;
};

/* `text` may be the user's, so neither Markdown nor a terminal may act on it. */
static feint_status print(const feint_report *report, const char *markup, const char *text)
{
    FEINT_TRY(report->print(report, markup, (int64_t)strlen(markup)));
    for (; *text; text++) {
        if (strchr("\\`*_[]<>&~", *text))
            FEINT_TRY(report->print(report, "\\", 1));
        FEINT_TRY(report->print(report, iscntrl((unsigned char)*text) ? " " : text, 1));
    }
    return FEINT_OK;
}

static feint_status print_run(const struct list *list, const feint_report *report,
                              const feint_run *run)
{
    FEINT_TRY(print(report, "- run ", run->id));
    for (const feint_named_text *axis = run->axes; axis->name; axis++) {
        FEINT_TRY(print(report, ", ", axis->name));
        FEINT_TRY(print(report, " = ", axis->text));
    }
    if (run->status != FEINT_RUN_DONE)
        FEINT_TRY(print(report, "\n  - ", run->error ? run->error : "not finished"));
    for (const feint_named_value *score = run->test; score->name; score++) {
        char figure[32] = "none";
        if (!isnan(score->value))
            (void)snprintf(figure, sizeof figure, "%.*g", (int)list->digits, score->value);
        FEINT_TRY(print(report, "\n  - ", score->name));
        FEINT_TRY(print(report, ": ", figure));
    }
    for (const char *const *remark = run->remarks; *remark; remark++)
        FEINT_TRY(print(report, "\n  - ", *remark));
    return print(report, "\n", "");
}

static feint_status print_report(void *self, const feint_report *report)
{
    for (int64_t i = 0; i < report->run_count; i++)
        FEINT_TRY(print_run(self, report, report->runs[i]));
    return FEINT_OK;
}

static const feint_reporter reporter = {.size = sizeof reporter, .report = print_report};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct list),
    .kind = "reporter",
    .name = "my-reporter",
    .summary = "Prints each run's test results as a Markdown list.",
    .options = FEINT_OPTIONS(FEINT_INTEGER(struct list, digits, "4", 1, 17, "Significant digits.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_REPORTER, &reporter)),
};

FEINT_LIBRARY(&plugin);
