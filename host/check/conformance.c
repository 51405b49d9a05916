#include "check/conformance.h"

#include <feint/generator.h>
#include <feint/predictor.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/context.h"
#include "pipeline/section.h"
#include "plugins/library_file.h"

enum { USUAL_SECONDS = 30 };

static const struct {
    const char *kind;
    const check *checks;
} contracts[] = {
    {"source", source_checks},       {"transform", transform_checks},
    {"model", model_checks},         {"penalty", penalty_checks},
    {"optimizer", optimizer_checks}, {"decoder", decoder_checks},
    {"metric", metric_checks},       {"selector", selector_checks},
    {"explainer", explainer_checks}, {"audit-test", audit_test_checks},
    {"reporter", reporter_checks},   {"tokenizer", tokenizer_checks},
};

typedef struct library_check {
    const char *path;
    const char *const *options;
    double seconds; /* for each check */
    int64_t passed, failed, skipped;

    /* For the next child. */
    int64_t index; /* of the plugin in the library */
    const check *check;
} library_check;

/* ---- In a child ---- */

static feint_status check_option_fits(const char *option, const plugin *plugins, int64_t count)
{
    const size_t length = strcspn(option, "=");
    for (int64_t i = 0; option[length] && i < count; i++) {
        check_context test;
        FEINT_TRY(check_context_begin(&test, &plugins[i], (const char *const[]){NULL}));
        if (section_find(test.tested, pool_text(&test.memory, option, length)))
            return FEINT_OK;
    }
    return fail(FEINT_BAD_INPUT, "--set %s: expected KEY=VALUE, with a key of one of its plugins",
                option);
}

static feint_status load(void *context)
{
    const library_check *job = context;
    const plugin *plugins;
    int64_t count;
    FEINT_TRY(registry_open(job->path, &plugins, &count));
    for (int64_t i = 0; i < count; i++) {
        check_context test;
        if (check_context_begin(&test, &plugins[i], job->options) != FEINT_OK)
            return fail(FEINT_BAD_INPUT, "%s: %s", plugins[i].path, error_message());
    }
    for (const char *const *option = job->options; *option; option++)
        FEINT_TRY(check_option_fits(*option, plugins, count));
    return FEINT_OK;
}

static feint_status check_exports(void *context)
{
    return library_check_exports(((const library_check *)context)->path);
}

#define OUTSIDE " (outside)"
#define GENERATOR " (generator)"

/* Answers "KIND/NAME", with one of those after it if it applies, or "" past the last plugin. */
static feint_status identify(void *context)
{
    const library_check *job = context;
    const plugin *plugins;
    int64_t count;
    FEINT_TRY(registry_open(job->path, &plugins, &count));
    const feint_plugin *about = job->index < count ? plugins[job->index].about : NULL;
    if (!about)
        return fail(FEINT_OK, "%s", "");
    return fail(FEINT_OK, "%s/%s%s%s", about->kind, about->name,
                plugin_interface(&plugins[job->index], FEINT_PREDICTOR) ? OUTSIDE : "",
                plugin_interface(&plugins[job->index], FEINT_GENERATOR) ? GENERATOR : "");
}

static feint_status perform(void *context)
{
    const library_check *job = context;
    const plugin *plugins;
    int64_t count;
    check_context test;
    FEINT_TRY(registry_open(job->path, &plugins, &count));
    FEINT_TRY(check_context_begin(&test, &plugins[job->index], job->options));
    FEINT_TRY(job->check->perform(&test));
    now_trying("in `destroy`");
    check_context_close_all(&test);
    return FEINT_OK;
}

/* ---- In the parent ---- */

static feint_status record(library_check *job, const char *claim, feint_status status)
{
    if (status == FEINT_OK)
        printf("  ok       %s\n", claim);
    else
        printf("  %-9s%s\n           %s\n", status == STATUS_SKIPPED ? "skipped" : "FAILED", claim,
               error_message());
    ++*(status == FEINT_OK         ? &job->passed
        : status == STATUS_SKIPPED ? &job->skipped
                                   : &job->failed);
    return status;
}

/* False if the plugin's other checks would only wait as long, or be skipped as well. */
static bool run_checks(library_check *job, const check *checks)
{
    for (job->check = checks; job->check->claim; job->check++) {
        const feint_status status =
            record(job, job->check->claim, isolate(perform, job, job->seconds));
        if (status == STATUS_HUNG || status == STATUS_SKIPPED)
            return false;
    }
    return true;
}

static void check_plugin(library_check *job, const char *title)
{
    const check *contract = NULL;
    for (int i = 0; i < COUNT_OF(contracts); i++)
        if (strncmp(title, contracts[i].kind, strcspn(title, "/")) == 0)
            contract = contracts[i].checks;
    if (strstr(title, OUTSIDE))
        contract = predictor_checks;
    const bool generates = strstr(title, GENERATOR);
    printf("%s\n", title);
    if (!run_checks(job, instance_checks))
        return;
    if (!contract)
        record(job, "it keeps its kind's contract",
               fail(STATUS_SKIPPED, "only a run on its devices can show that"));
    else if (run_checks(job, contract) && generates)
        run_checks(job, generator_checks);
}

static double seconds_allowed(void)
{
    const char *given = getenv("FEINT_CHECK_SECONDS");
    const double seconds = given ? strtod(given, NULL) : 0;
    return seconds > 0 ? seconds : USUAL_SECONDS;
}

feint_status check_conformance(const char *path, const char *const *options)
{
    library_check job = {.path = path, .options = options, .seconds = seconds_allowed()};
    const feint_status loaded = isolate(load, &job, job.seconds);
    if (loaded == FEINT_BAD_INPUT)
        return loaded;
    if (loaded != FEINT_OK)
        return fail(FEINT_FAILED, "%s: while it was loaded, %s", path, error_message());

    printf("%s\n", path);
    record(&job, "it loads, and its descriptors are sound", loaded);
    record(&job, "it exports feint_entry alone", isolate(check_exports, &job, job.seconds));
    for (;; job.index++) {
        if (isolate(identify, &job, job.seconds) != FEINT_OK)
            return FEINT_FAILED;
        if (!*error_message())
            break;
        check_plugin(&job, error_message());
    }
    printf("%" PRId64 " passed, %" PRId64 " failed, %" PRId64 " skipped\n", job.passed, job.failed,
           job.skipped);
    (void)fflush(stdout);
    return job.failed ? fail(FEINT_FAILED, "%s breaks the rules for plugins", path) : FEINT_OK;
}
