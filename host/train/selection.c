#include "train/selection.h"

#include <feint/generator.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "evaluate/scorer.h"

bool penalty_is_on(const section *penalty)
{
    return section_setting(penalty, "lambda")->value.real != 0;
}

bool run_is_penalised(const config *run)
{
    for (const section *each = NULL; (each = config_next(run, "penalty", each));)
        if (penalty_is_on(each))
            return true;
    return false;
}

static uint32_t traits_of(const config *run)
{
    const bool generates = plugin_interface(config_section(run, "model")->plugin, FEINT_GENERATOR);
    return (generates ? FEINT_RUN_GENERATES : 0) |
           (run_is_penalised(run) ? FEINT_RUN_PENALISED : 0);
}

typedef struct wish_sink {
    feint_wishes table;
    watch_list *into;
} wish_sink;

static void wish_metric(const feint_wishes *wishes, const char *key)
{
    names_add(&((const wish_sink *)wishes)->into->keys, key);
}

static void wish_baseline(const feint_wishes *wishes)
{
    ((const wish_sink *)wishes)->into->wants_baseline = wishes->run & FEINT_RUN_PENALISED;
}

static feint_status add_missing_metric(config *run, const char *key, const char *where)
{
    if (metric_of_key(run, key))
        return FEINT_OK;
    const char *label = pool_text(&run->memory, key, strcspn(key, "/"));
    if (config_add(run, "metric", label, label) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "%s: no metric has the label '%s': %s", where, label,
                    error_message());
    return FEINT_OK;
}

feint_status watch_list_make(config *run, watch_list *made)
{
    *made = (watch_list){0};
    const section *train = config_section(run, "train"), *chosen = config_section(run, "selector");
    const char *monitor = section_setting(train, "monitor")->text;
    const char *monitor_where = train->where, *selector_where = chosen->where;
    if (monitor)
        names_add(&made->keys, monitor);

    stage *selector;
    FEINT_TRY(section_open(chosen, &(stage_context){.quiet = true}, &selector));
    const feint_selector *table = plugin_interface(selector->plugin, FEINT_SELECTOR);
    const wish_sink sink = {{sizeof(feint_wishes), traits_of(run), wish_metric, wish_baseline},
                            made};
    if (table->wish)
        ASK(selector, table->wish(selector->self, &sink.table));
    stage_close(selector);

    for (int64_t i = 0; i < made->keys.list.count; i++)
        FEINT_TRY(add_missing_metric(run, made->keys.list.items[i],
                                     monitor && i == 0 ? monitor_where : selector_where));
    return FEINT_OK;
}

bool is_watched(const watch_list *watched, const config *run, const section *metric)
{
    for (int64_t i = 0; i < watched->keys.list.count; i++)
        if (metric_of_key(run, watched->keys.list.items[i]) == metric)
            return true;
    return false;
}

typedef struct history {
    feint_history table;
    const config *run;
    const json_t *epochs, *baseline;
} history;

static double value_at(const json_t *epochs, const char *key, int64_t epoch)
{
    const json_t *values = json_object_get(json_array_get(epochs, (size_t)epoch - 1), "dev");
    return json_number_or_nan(json_object_get(values, key));
}

static bool lower_is_better(const config *run, const char *key)
{
    const section *metric = metric_of_key(run, key);
    const feint_metric *table = metric ? plugin_interface(metric->plugin, FEINT_METRIC) : NULL;
    return table && table->flags & FEINT_METRIC_LOWER_IS_BETTER;
}

static double history_value(const feint_history *table, const char *key, int64_t epoch)
{
    return value_at(((const history *)table)->epochs, key, epoch);
}

static double history_baseline(const feint_history *table, const char *key)
{
    return json_number_or_nan(json_object_get(((const history *)table)->baseline, key));
}

static int32_t history_lower_is_better(const feint_history *table, const char *key)
{
    return lower_is_better(((const history *)table)->run, key);
}

feint_status select_epoch(stage *selector, const config *run, const json_t *epochs,
                          const json_t *baseline, feint_choice *choice)
{
    const feint_selector *table = plugin_interface(selector->plugin, FEINT_SELECTOR);
    const history so_far = {{sizeof(feint_history), traits_of(run),
                             (int64_t)json_array_size(epochs), history_value, history_baseline,
                             history_lower_is_better},
                            run,
                            epochs,
                            baseline};
    *choice = (feint_choice){.size = sizeof *choice};
    return CALL(selector, table->choose(selector->self, &so_far.table, choice));
}

feint_status check_early_stopping(const config *run, const watch_list *watched,
                                  stage_context *context)
{
    const section *train = config_section(run, "train");
    if (watched->keys.list.count > 0 || section_setting(train, "epochs")->value.integer == 0)
        return FEINT_OK;
    if (section_setting(train, "goal")->text)
        return fail(FEINT_BAD_INPUT,
                    "%s: train.goal needs train.monitor, since the selector watches no metric",
                    train->where);
    if (section_setting(train, "patience")->value.integer > 0)
        context_warn(context, "train.patience has no effect, since the selector watches no metric; "
                              "set train.monitor, or set train.patience = 0");
    return FEINT_OK;
}

/* 1 if more of the first watched metric is better, and else -1. */
static double watched_sign(const config *run, const watch_list *watched)
{
    return lower_is_better(run, watched->keys.list.items[0]) ? -1 : 1;
}

int64_t last_patient_epoch(const config *run, const watch_list *watched, const json_t *epochs)
{
    const int64_t patience =
        section_setting(config_section(run, "train"), "patience")->value.integer;
    if (watched->keys.list.count == 0 || patience == 0)
        return INT64_MAX;
    const int64_t count = (int64_t)json_array_size(epochs);
    int64_t best_epoch = count == 0; /* the first sets the mark */
    double best = -INFINITY;
    for (int64_t epoch = 1; epoch <= count; epoch++) {
        const double value =
            watched_sign(run, watched) * value_at(epochs, watched->keys.list.items[0], epoch);
        if (value > best) {
            best = value;
            best_epoch = epoch;
        }
    }
    return best_epoch + patience;
}

bool should_stop_early(const config *run, const watch_list *watched, const json_t *epochs)
{
    const int64_t count = (int64_t)json_array_size(epochs);
    if (watched->keys.list.count == 0 || count == 0)
        return false;
    const double sign = watched_sign(run, watched);
    const double goal = section_setting(config_section(run, "train"), "goal")->value.real;
    return sign * value_at(epochs, watched->keys.list.items[0], count) >= sign * goal ||
           count >= last_patient_epoch(run, watched, epochs);
}
