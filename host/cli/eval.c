#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/values.h"
#include "pipeline/needs.h"
#include "session/session.h"
#include "store/record.h"
#include "store/results.h"

static feint_status parse_split(const char *name, int32_t *split)
{
    for (*split = 0; *split < FEINT_SPLITS; ++*split)
        if (strcmp(name ? name : "test", split_names[*split]) == 0)
            return FEINT_OK;
    return fail(FEINT_BAD_INPUT, "--split: '%s' is not train, dev or test", name);
}

/* --metric names a label of the run's, or else a plugin, which is then added. */
static feint_status add_metrics(config *run, const invocation *given, names *labels)
{
    for (const char *const *name = given->values[FLAG_METRIC].items; *name; name++) {
        const section *stated = strchr(*name, '/') ? NULL : metric_of_key(run, *name);
        const plugin *found = NULL;
        if (!stated)
            FEINT_TRY(registry_find("metric", *name, ".", &found));
        names_add(labels, stated ? stated->label : found->about->name);
        if (!stated)
            FEINT_TRY(config_add(run, "metric", found->about->name, *name));
    }
    return FEINT_OK;
}

static bool is_asked_for(const section *metric, const void *labels)
{
    const names *asked = labels;
    return asked->list.count == 0 || names_find(asked, metric->label) >= 0;
}

static feint_status score(session *s, const char *folder, int32_t split, const names *labels,
                          json_t **scores)
{
    FEINT_TRY(session_load_data(s, NULL));
    if (s->data->splits[split].count == 0)
        return fail(FEINT_BAD_INPUT, "the %s split is empty", split_names[split]);
    const uint32_t offers = offers_with_model(s->run, dataset_offers(s->data));
    for (const section *each = NULL; (each = config_next(s->run, "metric", each));)
        if (is_asked_for(each, labels))
            FEINT_TRY(section_check_needs(each, offers));
    FEINT_TRY(session_load_model(s, folder));

    judges panel = {0};
    evaluation task;
    feint_status status = session_open_judges(s, is_asked_for, labels, split, &panel, &task);
    task.progress_label = split_names[split];
    if (status == FEINT_OK)
        status = evaluate(&task, scores);
    judges_close(&panel);
    return status;
}

/* Adds the scores to the run's entry. */
static feint_status evaluate_run(const invocation *given, int32_t split, json_t *entry)
{
    const char *folder = json_text_at(entry, "folder");
    config *run;
    session s = {0};
    names labels = {0};
    json_t *scores = NULL;
    FEINT_TRY(record_load_config(folder, given->values[FLAG_SET].items, &run));
    feint_status status = add_metrics(run, given, &labels);
    if (status == FEINT_OK)
        status = session_start(&s, run, placement_alone());
    if (status == FEINT_OK)
        status = score(&s, folder, split, &labels, &scores);
    if (status == FEINT_OK)
        json_object_update_new(entry, json_pack("{s{sO}sOsOsO}", "metrics", split_names[split],
                                                json_object_get(scores, "values"), "signatures",
                                                json_object_get(scores, "signatures"), "evaluation",
                                                json_object_get(scores, "work"), "warnings",
                                                s.context.warnings));
    json_decref(scores);
    session_close(&s);
    names_free(&labels);
    config_free(run);
    return status;
}

static feint_status eval(const invocation *given)
{
    int32_t split;
    json_t *runs;
    FEINT_TRY(parse_split(flag_value(given, FLAG_SPLIT), &split));
    FEINT_TRY(find_saved_runs(given->operands[0], &runs));
    feint_status status = FEINT_OK;
    for (size_t i = 0; i < json_array_size(runs) && status == FEINT_OK; i++) {
        json_t *entry = json_array_get(runs, i);
        status = evaluate_run(given, split, entry);
        if (status == FEINT_OK && !flag_value(given, FLAG_JSON)) {
            printf("%s (%s)\n", json_text_at(entry, "dir"), split_names[split]);
            print_values(json_object_get(json_object_get(entry, "metrics"), split_names[split]),
                         json_object_get(entry, "signatures"), "  ");
        }
    }
    json_t *document = stored_new();
    json_object_set_new(document, "runs", runs);
    if (status == FEINT_OK && flag_value(given, FLAG_JSON))
        json_print(document, JSON_INDENT(1));
    json_decref(document);
    return status;
}

const command eval_command = {
    "eval",
    "RUN|DIR",
    1,
    1,
    TAKES(METRIC) | TAKES(SET) | TAKES(SPLIT) | TAKES(JSON),
    "score saved runs with other metrics, decoders or data",
    "Scores a finished run, or each one in a sweep's folder, without training. It gives the "
    "metrics\n"
    "that --metric names, or else the run's own. --set can change the decoder or the data. The\n"
    "saved results stay as they are.",
    eval,
};
