#include <feint/reporter.h>
#include <math.h>
#include <string.h>

#include "base/digest.h"
#include "check/context.h"

#define AWKWARD "<b>\"a_b\", 100%s & \\ $ | \033[31mü"
#define TEXTS(...) ((const feint_named_text[]){__VA_ARGS__, {0}})
#define RUN(how, point, ...)                                                                       \
    (&(const feint_run){.size = sizeof(feint_run),                                                 \
                        .status = (how),                                                           \
                        .id = "3f9c01ab",                                                          \
                        .folder = "/nonexistent/3f9c01ab",                                         \
                        .axes = TEXTS({"condition", point}),                                       \
                        .settings = TEXTS({"model.plugin", AWKWARD}),                              \
                        .signatures = TEXTS({"accuracy", AWKWARD}),                                \
                        .warnings = (const char *const[]){AWKWARD, NULL},                          \
                        .remarks = (const char *const[]){AWKWARD, NULL},                           \
                        __VA_ARGS__})

static const feint_named_value no_values[] = {{0}};
static const feint_named_value usual[] = {{"accuracy", 99.5}, {"attention-ratio", 1e-9}, {0}};
static const feint_named_value with_gaps[] = {{"accuracy", 0}, {"attention-ratio", NAN}, {0}};

enum { UNFINISHED = 2 }; /* the first runs */

static const feint_run *const runs[] = {
    RUN(FEINT_RUN_FAILED, "failed", .error = AWKWARD, .dev = no_values, .test = no_values),
    RUN(FEINT_RUN_STOPPED, "stopped", .dev = no_values, .test = no_values),
    RUN(FEINT_RUN_DONE, "plain", .dev = usual, .test = usual, .selected_epoch = 2),
    RUN(FEINT_RUN_DONE, AWKWARD, .fallback = AWKWARD, .dev = no_values, .test = with_gaps),
};

/* A report that hashes what it is given. */
typedef struct sink {
    feint_report table;
    hasher *output;
} sink;

static feint_status print(const feint_report *report, const char *text, int64_t length)
{
    if (memchr(text, '\033', (size_t)length))
        return fail(FEINT_FAILED, "it printed an escape character from the user's text");
    hasher_add(((const sink *)report)->output, text, (size_t)length);
    return FEINT_OK;
}

static feint_status store(const feint_report *report, const char *name, const void *bytes,
                          int64_t length)
{
    hasher_add_text(((const sink *)report)->output, name);
    hasher_add(((const sink *)report)->output, bytes, (size_t)length);
    return FEINT_OK;
}

static feint_status report_on(check_context *test, int64_t count, digest *output)
{
    static const char *const axes[] = {"condition", NULL};
    static const char *const metrics[] = {"accuracy", "attention-ratio", NULL};
    const feint_reporter *table = plugin_interface(test->tested->plugin, FEINT_REPORTER);
    stage *instance;
    FEINT_TRY(check_context_open(test, &instance));
    if (table->check)
        FEINT_TRY(skip_if_refused(CALL(instance, table->check(instance->self, axes, metrics))));
    const sink into = {{.size = sizeof(feint_report),
                        .name = AWKWARD,
                        .folder = "/nonexistent",
                        .runs = runs,
                        .run_count = count,
                        .print = print,
                        .write = store},
                       hasher_new()};
    const feint_status status = CALL(instance, table->report(instance->self, &into.table));
    *output = hasher_finish(into.output);
    return status;
}

static feint_status check_awkward_runs(check_context *test)
{
    digest first, second;
    FEINT_TRY(report_on(test, COUNT_OF(runs), &first));
    FEINT_TRY(report_on(test, COUNT_OF(runs), &second));
    if (strcmp(first.hex, second.hex) != 0)
        return fail(FEINT_FAILED, "two instances report differently");
    return FEINT_OK;
}

static feint_status check_unfinished_runs(check_context *test)
{
    digest output;
    return report_on(test, UNFINISHED, &output);
}

const check reporter_checks[] = {
    {"it reports failures, gaps and awkward text, and always alike", check_awkward_runs},
    {"it reports a sweep in which no run is done", check_unfinished_runs},
    {0},
};
