#include "evaluate/text_files.h"

#include <inttypes.h>

#include "base/error.h"
#include "data/parallel.h"
#include "evaluate/scorer.h"
#include "plugins/standalone.h"
#include "ranks/ranks.h"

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
    return FEINT_OK;
}

static feint_status add_lines(scoring_job *job)
{
    const parallel_texts *texts = &job->texts;
    const int64_t reference_count = texts->files.count - 1;
    const char **references = pool_zeroed(&job->memory, reference_count, sizeof *references);
    for (int64_t line = 0; line < texts->count; line++) {
        for (int64_t i = 0; i < reference_count; i++)
            references[i] = texts->lines.items[i + 1][line];
        const feint_outcome outcome = {.size = sizeof outcome,
                                       .hypothesis = texts->lines.items[0][line],
                                       .references = references,
                                       .reference_count = reference_count};
        const feint_status status = scorer_add(&job->scorer, &outcome);
        if (status != FEINT_OK)
            return fail(status, "%s:%" PRId64 ": %s", texts->first_path, line + 1, error_message());
    }
    return FEINT_OK;
}

static feint_status score_files(scoring_job *job, json_t *values, json_t *signatures)
{
    FEINT_TRY(open_metrics(job));
    FEINT_TRY(parallel_texts_add(&job->texts, job->request->hypotheses));
    for (const char *const *path = job->request->references; *path; path++)
        FEINT_TRY(parallel_texts_add(&job->texts, *path));
    FEINT_TRY(add_lines(job));
    return scorer_finish(&job->scorer, &lone_world, values, signatures);
}

feint_status score_text_files(const text_scoring *request, json_t *values, json_t *signatures)
{
    scoring_job job = {.request = request, .settings.texts = request->settings};
    const feint_status status = score_files(&job, values, signatures);
    scorer_free(&job.scorer);
    parallel_texts_free(&job.texts);
    pool_free(&job.settings.memory);
    pool_free(&job.memory);
    return status;
}
