#include "support/toy_sweep.h"

#include <string.h>

feint_run *toy_sweep_add(toy_sweep *to, const char *const *points, double accuracy,
                         double attention)
{
    static const feint_named_text no_texts[1];
    static const char *const no_lines[1];
    assert_true(to->count < TOY_MOST_RUNS);
    toy_run *added = &to->runs[to->count++];
    *added = (toy_run){
        .run = {.size = sizeof(feint_run),
                .status = FEINT_RUN_DONE,
                .id = "0",
                .folder = "none",
                .axes = added->axes,
                .settings = no_texts,
                .signatures = no_texts,
                .dev = added->dev,
                .test = added->test,
                .warnings = no_lines,
                .remarks = no_lines},
        .dev = {{"accuracy", accuracy + 1}},
        .test = {{"accuracy", accuracy},
                 {"attention-ratio", attention},
                 {"attention-ratio/base", 5}},
    };
    for (int i = 0; points && points[i]; i++) {
        assert_true(i < TOY_MOST_AXES);
        const int length = (int)strcspn(points[i], "=");
        added->axes[i] = (feint_named_text){format("%.*s", length, points[i]),
                                            format("%s", points[i] + length + 1)};
    }
    return &added->run;
}

static feint_status take_file(const feint_report *report, const char *name, const void *bytes,
                              int64_t length)
{
    toy_sweep *sweep = (toy_sweep *)report;
    sweep->file = name;
    if (name)
        scratch_bytes(name, bytes, (size_t)length);
    sweep->text = format("%.*s", (int)length, (const char *)bytes);
    return FEINT_OK;
}

static feint_status take_print(const feint_report *report, const char *text, int64_t length)
{
    return take_file(report, NULL, text, length);
}

const char *toy_sweep_report(toy_sweep *sweep, stage *reporter)
{
    const feint_run *runs[TOY_MOST_RUNS];
    for (int64_t i = 0; i < sweep->count; i++)
        runs[i] = &sweep->runs[i].run;
    sweep->report = (feint_report){.size = sizeof(feint_report),
                                   .name = "toy",
                                   .folder = "none",
                                   .runs = runs,
                                   .run_count = sweep->count,
                                   .print = take_print,
                                   .write = take_file};
    sweep->text = NULL;
    const feint_reporter *slots = plugin_interface(reporter->plugin, FEINT_REPORTER);
    assert_ok(CALL(reporter, slots->report(reporter->self, &sweep->report)));
    sweep->report.runs = NULL;
    assert_non_null(sweep->text);
    return sweep->text;
}
