#include "base/error.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/texts.h"
#include "cli/values.h"
#include "evaluate/scorer.h"
#include "ranks/ranks.h"

typedef struct scoring {
    stage_context context;
    scorer scorer;
    parallel_texts texts; /* the hypotheses, then the references */
    json_t *values, *signatures;
    pool memory;
} scoring;

static feint_status open_metrics(const invocation *given, scoring *s)
{
    int64_t used = 0;
    for (const char *const *name = given->values[FLAG_METRIC].items; *name; name++) {
        const plugin *found;
        stage *instance;
        FEINT_TRY(registry_find("metric", *name, ".", &found));
        if (found->about->needs & ~(uint32_t)FEINT_NEEDS_TEXT)
            return fail(FEINT_BAD_INPUT,
                        "the metric '%s' needs a model, not only text; see `feint eval`", *name);
        FEINT_TRY(open_with_settings(found, given->values[FLAG_SET].items, &s->context, &s->memory,
                                     &used, &instance));
        scorer_adopt(&s->scorer, instance, found->about->name, 0);
    }
    if (used < given->values[FLAG_SET].count)
        return fail(FEINT_BAD_INPUT,
                    "--set takes METRIC.KEY=VALUE here, for a metric that --metric names");
    return FEINT_OK;
}

static feint_status score_files(const invocation *given, scoring *s)
{
    const int64_t reference_count = given->values[FLAG_REF].count;
    if (reference_count == 0 || !flag_value(given, FLAG_METRIC))
        return fail(FEINT_BAD_INPUT, "`feint score` needs --metric and --ref");
    FEINT_TRY(open_metrics(given, s));
    FEINT_TRY(texts_add(&s->texts, given->operands[0]));
    for (int64_t i = 0; i < reference_count; i++)
        FEINT_TRY(texts_add(&s->texts, given->values[FLAG_REF].items[i]));

    const char **references = pool_zeroed(&s->memory, reference_count, sizeof *references);
    for (int64_t line = 0; line < s->texts.count; line++) {
        for (int64_t i = 0; i < reference_count; i++)
            references[i] = s->texts.lines.items[i + 1][line];
        const feint_outcome outcome = {.size = sizeof outcome,
                                       .hypothesis = s->texts.lines.items[0][line],
                                       .references = references,
                                       .reference_count = reference_count};
        const feint_status status = scorer_add(&s->scorer, &outcome);
        if (status != FEINT_OK)
            return fail(status, "%s:%lld: %s", given->operands[0], (long long)line + 1,
                        error_message());
    }
    return scorer_finish(&s->scorer, &lone_world, s->values, s->signatures);
}

static feint_status score(const invocation *given)
{
    scoring s = {.values = json_object(), .signatures = json_object()};
    const feint_status status = score_files(given, &s);
    if (status == FEINT_OK && flag_value(given, FLAG_JSON))
        json_print(s.values, 0);
    else if (status == FEINT_OK)
        print_values(s.values, s.signatures, "");
    scorer_free(&s.scorer);
    texts_free(&s.texts);
    json_decref(s.signatures);
    json_decref(s.values);
    pool_free(&s.memory);
    return status;
}

const command score_command = {
    "score",
    "HYPOTHESES",
    1,
    1,
    TAKES(METRIC) | TAKES(REF) | TAKES(SET) | TAKES(JSON),
    "compute text metrics on any files",
    "Scores a file of outputs against references, line by line; - is standard input. Each value "
    "is\n"
    "printed with a signature of its settings, which --set METRIC.KEY=VALUE changes.",
    score,
};
