#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "cli/run_flags.h"
#include "cli/values.h"
#include "data/dataset.h"
#include "session/rescore.h"
#include "store/results.h"

static void print_entry(const json_t *entry, const char *split)
{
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
static rescore_request request_of(const invocation *given, pool *memory)
{
    const char *column = flag_value(given, FLAG_GROUP);
    const char *metric = column && flag_value(given, FLAG_METRIC) ? "group-gap" : NULL;
    const char *change = column ? pool_format(memory, "metric.group-gap.column=%s", column) : NULL;
    return (rescore_request){.metrics = values_after(metric, given, FLAG_METRIC, memory),
                             .changes = values_after(change, given, FLAG_SET, memory)};
}

static feint_status eval_runs(const invocation *given, rescore_request request)
{
    const bool as_json = flag_value(given, FLAG_JSON);
    json_t *runs;
    FEINT_TRY(read_run_flags(given, &request.split, &request.epoch));
    FEINT_TRY(find_saved_runs(given->operands[0], &runs, NULL));
    feint_status status = FEINT_OK;
    for (size_t i = 0; i < json_array_size(runs) && status == FEINT_OK; i++) {
        json_t *entry = json_array_get(runs, i);
        status = rescore_run(json_text_at(entry, "folder"), &request, entry);
        if (status == FEINT_OK && !as_json)
            print_entry(entry, split_names[request.split]);
    }
    json_t *document = stored_new();
    json_object_set_new(document, "runs", runs);
    if (status == FEINT_OK && as_json)
        json_print(document, JSON_INDENT(1));
    json_decref(document);
    return status;
}

static feint_status eval(const invocation *given)
{
    pool memory = {0};
    const feint_status status = eval_runs(given, request_of(given, &memory));
    pool_free(&memory);
    return status;
}

const command eval_command = {
    "eval",
    "RUN|DIR",
    1,
    1,
    TAKES(METRIC) | TAKES(SET) | TAKES(SPLIT) | TAKES(EPOCH) | TAKES(GROUP) | TAKES(JSON),
    "score saved runs with other metrics, decoders or data",
    "Scores a finished run, or each one in a sweep's folder, without training. It gives the\n"
    "metrics that --metric names, or else the run's own. --set can change the decoder or the\n"
    "data. --group adds the metric group-gap. The saved results stay as they are.",
    eval,
};
