#include "evaluate/text_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "data/parallel.h"
#include "evaluate/bootstrap.h"
#include "plugins/standalone.h"
#include "ranks/ranks.h"
#include "support/compose.h"

typedef struct scoring_job {
    const text_scoring *request;
    int64_t systems;
    stage_context context;
    LIST(const char *) metric_settings;
    standalone_settings settings;
    scorer scorer;
    parallel_texts texts; /* the systems, then the references */
    bootstrap_options bootstrap;
    line_statistics by_line; /* without items if there is one system */
    pool memory;
} scoring_job;

static feint_status divide_settings(scoring_job *job)
{
    for (const char *const *text = job->request->settings; *text; text++) {
        if (!is_bootstrap_setting(*text))
            LIST_PUSH(job->metric_settings, *text);
        else if (job->systems == 1)
            return fail(FEINT_BAD_INPUT, "--set %s: the bootstrap compares two systems or more",
                        *text);
    }
    LIST_PUSH(job->metric_settings, NULL);
    job->settings.texts = job->metric_settings.items;
    return bootstrap_configure(job->request->settings, &job->bootstrap);
}

static bool has_metric(const scorer *open, const plugin *wanted)
{
    for (int64_t i = 0; i < open->metrics.count; i++)
        if (open->metrics.items[i].stage->plugin == wanted)
            return true;
    return false;
}

static feint_status open_metrics(scoring_job *job)
{
    for (const char *const *name = job->request->metrics; *name; name++) {
        const plugin *found;
        stage *instance;
        FEINT_TRY(registry_find("metric", *name, ".", &found));
        if (found->about->needs & ~(uint32_t)FEINT_NEEDS_TEXT)
            return fail(FEINT_BAD_INPUT,
                        "the metric '%s' needs a model, not only text; see `feint eval`", *name);
        if (has_metric(&job->scorer, found))
            continue;
        FEINT_TRY(standalone_open(found, &job->settings, &job->context, &instance));
        scorer_adopt(&job->scorer, instance, found->about->name, 0);
    }
    if (!standalone_used_all(&job->settings))
        return fail(FEINT_BAD_INPUT,
                    "--set takes metric.NAME.KEY=VALUE here, for a metric that --metric names");
    return scorer_prepare(&job->scorer, NULL, FEINT_TEST, NULL, 0);
}

/* Keeps what the line alone adds, and leaves the scorer with the totals so far. */
static feint_status add_and_keep(scoring_job *job, const feint_outcome *outcome, int64_t line,
                                 int64_t system)
{
    const line_statistics *kept = &job->by_line;
    double *totals = job->scorer.statistics.items;
    double *own = kept->items + (line * kept->systems + system) * kept->width;
    memcpy(own, totals, (size_t)kept->width * sizeof *own);
    scorer_clear(&job->scorer);
    FEINT_TRY(scorer_add(&job->scorer, outcome));
    for (int64_t i = 0; i < kept->width; i++) {
        const double before = own[i];
        own[i] = totals[i];
        totals[i] += before;
    }
    return FEINT_OK;
}

static feint_status add_lines(scoring_job *job, int64_t system)
{
    const parallel_texts *texts = &job->texts;
    const int64_t reference_count = texts->files.count - job->systems;
    const char **references = pool_zeroed(&job->memory, reference_count, sizeof *references);
    progress bar = progress_begin("score", "lines", texts->count);
    feint_status status = FEINT_OK;
    scorer_clear(&job->scorer);
    for (int64_t line = 0; line < texts->count && status == FEINT_OK; line++) {
        for (int64_t i = 0; i < reference_count; i++)
            references[i] = texts->lines.items[job->systems + i][line];
        const feint_outcome outcome = {.size = sizeof outcome,
                                       .hypothesis = texts->lines.items[system][line],
                                       .references = references,
                                       .reference_count = reference_count};
        status = job->by_line.items ? add_and_keep(job, &outcome, line, system)
                                    : scorer_add(&job->scorer, &outcome);
        if (status != FEINT_OK)
            error_set("%s:%" PRId64 ": %s", job->request->systems[system], line + 1,
                      error_message());
        progress_show(&bar, line + 1, NULL);
    }
    progress_end(&bar);
    return status;
}

/* The first line of a file that is not in composed form, from 1; or 0. */
static int64_t first_uncomposed_line(const parallel_texts *texts, int64_t file)
{
    buffer composed = {0};
    int64_t found = 0;
    for (int64_t line = 0; !found && line < texts->count; line++) {
        const char *text = texts->lines.items[file][line];
        found = compose_text(&composed, text, (int64_t)strlen(text)) ? line + 1 : 0;
    }
    buffer_free(&composed);
    return found;
}

/* Like the original tools, the metrics compare bytes, so two spellings of a letter differ. */
static void warn_of_composition(const scoring_job *job, int64_t system)
{
    const int64_t own = first_uncomposed_line(&job->texts, system);
    for (int64_t file = job->systems; file < job->texts.files.count; file++) {
        const int64_t other = first_uncomposed_line(&job->texts, file);
        const char *paths[] = {job->request->systems[system],
                               job->request->references[file - job->systems]};
        if (!own != !other)
            tell("warning: %s:%" PRId64 " is not in Unicode's composed form (NFC), but all of %s "
                 "is; a letter that is spelt in two ways counts as two letters",
                 paths[!own], own + other, paths[!other]);
    }
}

static feint_status score_system(scoring_job *job, int64_t system, json_t *document)
{
    json_t *values = json_object();
    json_array_append_new(json_object_get(document, "systems"),
                          json_pack("{soso}", "name", json_any_text(job->request->systems[system]),
                                    "values", values));
    warn_of_composition(job, system);
    FEINT_TRY(add_lines(job, system));
    return scorer_finish(&job->scorer, &lone_world, values,
                         json_object_get(document, "signatures"));
}

/* A metric's warnings are given under each system's name, and those about samples not at all. */
static feint_status compare_systems(scoring_job *job, json_t *document)
{
    job->by_line = (line_statistics){
        .lines = job->texts.count, .systems = job->systems, .width = job->scorer.statistics.count};
    FEINT_TRY(bootstrap_reserve(&job->bootstrap, job->scorer.metrics.count, &job->by_line));
    job->context.quiet = true;
    feint_status status = FEINT_OK;
    json_t *warnings = job->context.warnings = json_array();
    for (int64_t system = 0; system < job->systems && status == FEINT_OK; system++) {
        status = score_system(job, system, document);
        for (size_t i = 0; i < json_array_size(warnings); i++)
            tell("warning: %s: %s", job->request->systems[system],
                 json_string_value(json_array_get(warnings, i)));
        json_array_clear(warnings);
    }
    json_decref(warnings);
    job->context.warnings = NULL;
    FEINT_TRY(status);
    return bootstrap_compare(&job->bootstrap, &job->by_line, &job->scorer, document);
}

static feint_status score_files(scoring_job *job, json_t *document)
{
    FEINT_TRY(divide_settings(job));
    FEINT_TRY(open_metrics(job));
    for (const char *const *path = job->request->systems; *path; path++)
        FEINT_TRY(parallel_texts_add(&job->texts, *path));
    for (const char *const *path = job->request->references; *path; path++)
        FEINT_TRY(parallel_texts_add(&job->texts, *path));
    json_object_set_new(document, "systems", json_array());
    json_object_set_new(document, "signatures", json_object());
    return job->systems > 1 ? compare_systems(job, document) : score_system(job, 0, document);
}

feint_status score_text_files(const text_scoring *request, json_t *document)
{
    scoring_job job = {.request = request,
                       .texts.options = {request->encoding, FEINT_TEXT_UNCOMPOSED}};
    while (request->systems[job.systems])
        job.systems++;
    const feint_status status = score_files(&job, document);
    scorer_free(&job.scorer);
    parallel_texts_free(&job.texts);
    free(job.by_line.items);
    free(job.metric_settings.items);
    pool_free(&job.settings.memory);
    pool_free(&job.memory);
    return status;
}
