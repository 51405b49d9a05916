#include "evaluate/text_files.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "data/parallel.h"
#include "evaluate/scorer.h"
#include "plugins/standalone.h"
#include "ranks/ranks.h"
#include "support/compose.h"

typedef struct scoring_job {
    const text_scoring *request;
    stage_context context;
    standalone_settings settings;
    scorer scorer;
    parallel_texts texts; /* the hypotheses, then the references */
    pool memory;
} scoring_job;

static feint_status open_metrics(scoring_job *job)
{
    for (const char *const *name = job->request->metrics; *name; name++) {
        const plugin *found;
        stage *instance;
        FEINT_TRY(registry_find("metric", *name, ".", &found));
        if (found->about->needs & ~(uint32_t)FEINT_NEEDS_TEXT)
            return fail(FEINT_BAD_INPUT,
                        "the metric '%s' needs a model, not only text; see `feint eval`", *name);
        FEINT_TRY(standalone_open(found, &job->settings, &job->context, &instance));
        scorer_adopt(&job->scorer, instance, found->about->name, 0);
    }
    if (!standalone_used_all(&job->settings))
        return fail(FEINT_BAD_INPUT,
                    "--set takes METRIC.KEY=VALUE here, for a metric that --metric names");
    return scorer_prepare(&job->scorer, NULL, FEINT_TEST, NULL, 0);
}

static feint_status add_lines(scoring_job *job)
{
    const parallel_texts *texts = &job->texts;
    const int64_t reference_count = texts->files.count - 1;
    const char **references = pool_zeroed(&job->memory, reference_count, sizeof *references);
    progress bar = progress_begin("score", "lines", texts->count);
    feint_status status = FEINT_OK;
    for (int64_t line = 0; line < texts->count && status == FEINT_OK; line++) {
        for (int64_t i = 0; i < reference_count; i++)
            references[i] = texts->lines.items[i + 1][line];
        const feint_outcome outcome = {.size = sizeof outcome,
                                       .hypothesis = texts->lines.items[0][line],
                                       .references = references,
                                       .reference_count = reference_count};
        status = scorer_add(&job->scorer, &outcome);
        if (status != FEINT_OK)
            error_set("%s:%" PRId64 ": %s", texts->first_path, line + 1, error_message());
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
static void warn_of_composition(const scoring_job *job)
{
    const int64_t own = first_uncomposed_line(&job->texts, 0);
    for (int64_t file = 1; file < job->texts.files.count; file++) {
        const int64_t other = first_uncomposed_line(&job->texts, file);
        const char *paths[] = {job->request->hypotheses, job->request->references[file - 1]};
        if (!own != !other)
            tell("warning: %s:%" PRId64 " is not in Unicode's composed form (NFC), but all of %s "
                 "is; a letter that is spelt in two ways counts as two letters",
                 paths[!own], own + other, paths[!other]);
    }
}

static feint_status score_files(scoring_job *job, json_t *values, json_t *signatures)
{
    FEINT_TRY(open_metrics(job));
    FEINT_TRY(parallel_texts_add(&job->texts, job->request->hypotheses));
    for (const char *const *path = job->request->references; *path; path++)
        FEINT_TRY(parallel_texts_add(&job->texts, *path));
    warn_of_composition(job);
    FEINT_TRY(add_lines(job));
    return scorer_finish(&job->scorer, &lone_world, values, signatures);
}

feint_status score_text_files(const text_scoring *request, json_t *values, json_t *signatures)
{
    scoring_job job = {.request = request,
                       .settings.texts = request->settings,
                       .texts.options = {request->encoding, FEINT_TEXT_UNCOMPOSED}};
    const feint_status status = score_files(&job, values, signatures);
    scorer_free(&job.scorer);
    parallel_texts_free(&job.texts);
    pool_free(&job.settings.memory);
    pool_free(&job.memory);
    return status;
}
