#include "evaluate/scorer.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "ranks/ranks.h"

void scorer_adopt(scorer *into, stage *instance, const char *label, int64_t classes)
{
    const feint_metric *table = plugin_interface(instance->plugin, FEINT_METRIC);
    const int64_t first = into->statistics.count;
    int64_t count;
    ASK(instance, count = table->statistics(instance->self, classes));
    LIST_PUSH(into->metrics, (scored_metric){instance, table, label, first});
    LIST_RESIZE(into->statistics, first + MAX(count, 0));
    into->needs |= instance->plugin->about->needs;
    scorer_clear(into);
}

feint_status scorer_open(scorer *into, const section *from, stage_context *context, int64_t classes)
{
    stage *instance;
    FEINT_TRY(section_open(from, context, &instance));
    scorer_adopt(into, instance, from->label, classes);
    return FEINT_OK;
}

void scorer_clear(scorer *totals)
{
    for (int64_t i = 0; i < totals->statistics.count; i++)
        totals->statistics.items[i] = 0;
}

feint_status scorer_add(scorer *totals, const feint_outcome *outcome)
{
    for (int64_t i = 0; i < totals->metrics.count; i++) {
        const scored_metric *each = &totals->metrics.items[i];
        FEINT_TRY(CALL(each->stage, each->table->add(each->stage->self, outcome,
                                                     totals->statistics.items + each->first)));
    }
    return FEINT_OK;
}

typedef struct score_sink {
    feint_scores table;
    const char *label;
    json_t *values, *signatures;
} score_sink;

static void put(const feint_scores *scores, const char *part, double value)
{
    const score_sink *sink = (const score_sink *)scores;
    char *key = part ? text_format("%s/%s", sink->label, part) : NULL;
    json_object_set_new(sink->values, key ? key : sink->label, json_finite(value));
    free(key);
}

static void sign(const feint_scores *scores, const char *signature)
{
    const score_sink *sink = (const score_sink *)scores;
    if (sink->signatures)
        json_object_set_new(sink->signatures, sink->label, json_any_text(signature));
}

feint_status scorer_finish(scorer *totals, const feint_world *world, json_t *values,
                           json_t *signatures)
{
    FEINT_TRY(world_sum(world, totals->statistics.items, totals->statistics.count));
    for (int64_t i = 0; i < totals->metrics.count; i++) {
        const scored_metric *each = &totals->metrics.items[i];
        const score_sink sink = {
            {sizeof(feint_scores), 0, put, sign}, each->label, values, signatures};
        FEINT_TRY(CALL(each->stage,
                       each->table->finish(each->stage->self,
                                           totals->statistics.items + each->first, &sink.table)));
    }
    return FEINT_OK;
}

void scorer_free(scorer *totals)
{
    for (int64_t i = 0; i < totals->metrics.count; i++)
        stage_close(totals->metrics.items[i].stage);
    free(totals->metrics.items);
    free(totals->statistics.items);
    *totals = (scorer){0};
}

const char *main_values_text(json_t *values, pool *memory)
{
    const char *text = "", *key;
    json_t *value;
    json_object_foreach (values, key, value)
        if (!strchr(key, '/'))
            text = pool_format(memory, "%s%s %s %.4g", text, *text ? "," : "", key,
                               json_number_or_nan(value));
    return text;
}

const section *metric_of_key(const config *run, const char *key)
{
    char *name = text_format("metric.%.*s", (int)strcspn(key, "/"), key);
    const section *found = config_section(run, name);
    free(name);
    return found;
}
