#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "cli/resource_flags.h"
#include "cli/run_flags.h"
#include "cli/values.h"
#include "data/dataset.h"
#include "session/rescore.h"
#include "store/results.h"

static feint_status score_run(const void *request, placement where, json_t *entry)
{
    return rescore_run(json_text_at(entry, "folder"), request, where, entry);
}

static void print_entry(const void *request, const json_t *entry, size_t index)
{
    (void)index;
    const char *split = split_names[((const rescore_request *)request)->split];
    printf("%s (%s", json_text_at(entry, "dir"), split);
    if (json_object_get(entry, "epoch"))
        printf(", epoch %" PRId64, json_integer_at(entry, "epoch"));
    puts(")");
    print_values(json_object_get(json_object_get(entry, "metrics"), split),
                 json_object_get(entry, "signatures"), "  ");
}

/* A flag's values, after `first` unless that is NULL. */
static const char *const *values_after(const char *first, const invocation *given, flag which,
                                       pool *memory)
{
    const int64_t count = given->values[which].count;
    const char **list = pool_zeroed(memory, count + 2, sizeof *list);
    list[0] = first;
    memcpy(list + 1, given->values[which].items, (size_t)count * sizeof *list);
    return first ? list : list + 1;
}

/* --group stands for a metric's section. Without --metric, all of the run's metrics are given. */
static rescore_request request_of(const invocation *given, setting_list *settings)
{
    pool *memory = &settings->memory;
    const char *column = flag_value(given, FLAG_GROUP);
    const char *metric = column && flag_value(given, FLAG_METRIC) ? "group-gap" : NULL;
    if (column)
        settings_add(settings, "metric.group-gap.column=%s", column);
    return (rescore_request){.metrics = values_after(metric, given, FLAG_METRIC, memory),
                             .changes = settings_finish(settings, given->values[FLAG_SET].items)};
}

static feint_status eval_runs(const invocation *given, resources asked, setting_list *settings)
{
    const bool as_json = flag_value(given, FLAG_JSON);
    FEINT_TRY(read_task_flags(given, &asked, settings));
    rescore_request request = request_of(given, settings);
    task_list tasks = {
        .context = &request, .perform = score_run, .show = as_json ? NULL : print_entry};
    FEINT_TRY(read_run_flags(given, &request.split, &request.epoch));
    FEINT_TRY(find_saved_runs(given->operands[0], &tasks.items, NULL));
    const feint_status status = tasks_run(&tasks, asked);
    json_t *document = stored_new();
    json_object_set_new(document, "runs", tasks.items);
    if (status == FEINT_OK && as_json && prints_results(asked))
        json_print(document, JSON_INDENT(1));
    json_decref(document);
    return status;
}

static feint_status eval_on_rank(const void *given, resources asked)
{
    setting_list settings = {0};
    const feint_status status = eval_runs(given, asked, &settings);
    settings_free(&settings);
    return status;
}

static feint_status eval(const invocation *given)
{
    return on_all_ranks(eval_on_rank, given);
}

const command eval_command = {
    "eval",
    "RUN|DIR",
    1,
    1,
    TAKES(METRIC) | TAKES(SET) | TAKES(SPLIT) | TAKES(EPOCH) | TAKES(GROUP) | TAKES(JSON) |
        TAKES(JOBS) | TAKES(GPUS) | TAKES(RANKS),
    "score saved runs with other metrics, decoders or data",
    "Scores a finished run, or each one in a sweep's folder, without training. It gives the\n"
    "metrics that --metric names, or else the run's own. --set can change the decoder or the\n"
    "data. --group adds the metric group-gap. The saved results stay as they are.\n\n" SHARING_HELP,
    eval,
};
