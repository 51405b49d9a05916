#include "evaluate/scorer.h"

#include <feint/classifier.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "pipeline/keys.h"
#include "pipeline/needs.h"
#include "ranks/ranks.h"

static void count_statistics(scored_metric *metric, int64_t classes)
{
    ASK(metric->stage, metric->count = metric->table->statistics(metric->stage->self, classes));
}

/* Of a metric that is limited to some examples. */
static double *example_count(const scorer *totals, const scored_metric *metric)
{
    return totals->statistics.items + metric->first + MAX(metric->count, 0);
}

static void lay_out_statistics(scorer *totals)
{
    int64_t total = 0;
    for (int64_t i = 0; i < totals->metrics.count; i++) {
        totals->metrics.items[i].first = total;
        total += MAX(totals->metrics.items[i].count, 0) +
                 (totals->metrics.items[i].examples != EXAMPLES_ALL);
    }
    LIST_RESIZE(totals->statistics, total);
    scorer_clear(totals);
}

void scorer_adopt(scorer *into, stage *instance, const char *label, int64_t classes)
{
    scored_metric made = {.stage = instance,
                          .table = plugin_interface(instance->plugin, FEINT_METRIC),
                          .label = label};
    count_statistics(&made, classes);
    LIST_PUSH(into->metrics, made);
    into->needs |= instance->plugin->about->needs;
    lay_out_statistics(into);
}

feint_status scorer_open(scorer *into, const section *from, stage_context *context, int64_t classes)
{
    stage *instance;
    FEINT_TRY(section_open(from, context, &instance));
    scorer_adopt(into, instance, from->label, classes);
    into->metrics.items[into->metrics.count - 1].examples = metric_examples(from);
    lay_out_statistics(into);
    return FEINT_OK;
}

const char *metric_group_column(stage *metric)
{
    const feint_metric *table = plugin_interface(metric->plugin, FEINT_METRIC);
    const char *column = NULL;
    if (FEINT_HAS(feint_metric, table, group_column) && table->group_column)
        ASK(metric, column = table->group_column(metric->self));
    return column;
}

static feint_status prepare(scored_metric *metric, const dataset *data, int32_t split,
                            const char *const *classes, int64_t class_count)
{
    const char *column = metric_group_column(metric->stage);
    if (column && !data)
        return fail(FEINT_BAD_INPUT, "the metric '%s' needs a table's columns; see `feint eval`",
                    metric->label);
    groups_free(&metric->groups);
    if (column)
        FEINT_TRY(groups_find(data, split, column, metric->stage->context, &metric->groups));
    if (!FEINT_HAS(feint_metric, metric->table, prepare) || !metric->table->prepare)
        return FEINT_OK;
    if (!metric->names)
        metric->names = allocate(1, sizeof *metric->names);
    const text_set *groups = &metric->groups.values.list;
    *metric->names = (feint_metric_names){.size = sizeof *metric->names,
                                          .classes = classes,
                                          .class_count = class_count,
                                          .groups = groups->items,
                                          .group_count = groups->count};
    FEINT_TRY(CALL(metric->stage, metric->table->prepare(metric->stage->self, metric->names)));
    count_statistics(metric, class_count);
    return FEINT_OK;
}

feint_status scorer_prepare(scorer *totals, const dataset *data, int32_t split,
                            const char *const *classes, int64_t class_count)
{
    for (int64_t i = 0; i < totals->metrics.count; i++)
        FEINT_TRY(prepare(&totals->metrics.items[i], data, split, classes, class_count));
    totals->data = data;
    totals->split = split;
    lay_out_statistics(totals);
    return FEINT_OK;
}

feint_status scorer_check_columns(const config *run, const dataset *data)
{
    stage_context silent = {.quiet = true};
    feint_status status = FEINT_OK;
    for (const section *each = NULL;
         status == FEINT_OK && (each = config_next(run, "metric", each));) {
        stage *metric;
        example_groups groups = {0};
        FEINT_TRY(section_open(each, &silent, &metric));
        const char *column = metric_group_column(metric);
        if (column && groups_find(data, FEINT_TEST, column, &silent, &groups) != FEINT_OK)
            status = fail(FEINT_BAD_INPUT, "%s: %s", each->where, error_message());
        groups_free(&groups);
        stage_close(metric);
    }
    return status;
}

feint_status metric_check_head(const plugin *metric, const char *label, int32_t head)
{
    const feint_metric *table = plugin_interface(metric, FEINT_METRIC);
    const bool is_number = head == FEINT_HEAD_NUMBER;
    if (head == FEINT_HEAD_CLASSES ||
        table->flags & (is_number ? FEINT_METRIC_TAKES_NUMBERS : FEINT_METRIC_TAKES_LABEL_SETS))
        return FEINT_OK;
    return fail(FEINT_BAD_INPUT, "the metric '%s' cannot score %s", label,
                is_number ? "a regression, as loss and correlation can"
                          : "several labels at once, as loss, accuracy and f1 can");
}

void scorer_clear(scorer *totals)
{
    for (int64_t i = 0; i < totals->statistics.count; i++)
        totals->statistics.items[i] = 0;
}

feint_status scorer_add(scorer *totals, const feint_outcome *outcome)
{
    return scorer_add_example(totals, outcome, -1, false);
}

/* EXAMPLES_MARKED or _UNMARKED. Links stand for marks only in data that marks no words. */
static int32_t kind_of_example(const scorer *totals, int64_t place)
{
    const stored_example *example = &totals->data->splits[totals->split].items[place];
    bool is_marked = !example->has_marks && example->link_count > 0;
    for (int64_t word = 0; word < example->word_count; word++)
        is_marked |= totals->data->marks.items[example->first_word + word];
    return is_marked ? EXAMPLES_MARKED : EXAMPLES_UNMARKED;
}

feint_status scorer_add_example(scorer *totals, const feint_outcome *outcome, int64_t place,
                                bool is_unlabelled)
{
    feint_outcome grouped = *outcome;
    for (int64_t i = 0; i < totals->metrics.count; i++) {
        const scored_metric *each = &totals->metrics.items[i];
        if (is_unlabelled && !(each->table->flags & FEINT_METRIC_TAKES_UNLABELLED))
            continue;
        if (each->examples != EXAMPLES_ALL) {
            if (place < 0 || kind_of_example(totals, place) != each->examples)
                continue;
            ++*example_count(totals, each);
        }
        grouped.group = each->groups.group_of && place >= 0 ? each->groups.group_of[place] : -1;
        FEINT_TRY(CALL(each->stage, each->table->add(each->stage->self, &grouped,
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

/* Gives the number of a limited metric's examples, and names them in its signature. */
static void describe_examples(const scorer *totals, const scored_metric *metric,
                              const score_sink *sink)
{
    const char *kind = metric->examples == EXAMPLES_MARKED ? "marked" : "unmarked";
    const char *own = json_text_at(sink->signatures, metric->label);
    char *signature = text_format("examples:%s%s%s", kind, own ? "|" : "", own ? own : "");
    sign(&sink->table, signature);
    free(signature);
    const double count = *example_count(totals, metric);
    put(&sink->table, "examples", count);
    if (count > 0)
        return;
    put(&sink->table, NULL, NAN);
    context_warn(metric->stage->context,
                 "the metric '%s' has no value on the %s split, where it finds no %s example",
                 metric->label, split_names[totals->split], kind);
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
        if (each->examples != EXAMPLES_ALL)
            describe_examples(totals, each, &sink);
    }
    return FEINT_OK;
}

void scorer_free(scorer *totals)
{
    for (int64_t i = 0; i < totals->metrics.count; i++) {
        stage_close(totals->metrics.items[i].stage);
        groups_free(&totals->metrics.items[i].groups);
        free(totals->metrics.items[i].names);
    }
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
