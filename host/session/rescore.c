#include "session/rescore.h"

#include <string.h>

#include "base/error.h"
#include "pipeline/changes.h"
#include "pipeline/needs.h"
#include "session/epochs.h"
#include "session/shared_session.h"
#include "session/stored_data.h"
#include "store/record.h"

/* Each name is the label of one of the run's metrics, or else a plugin, which is then added. */
static feint_status add_metrics(config *run, const char *const *asked, names *labels)
{
    for (const char *const *name = asked; *name; name++) {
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

/* Settings of a metric that is not asked for, or of a decoder that none of those needs. */
static feint_status check_metric_changes(const config *run, const char *const *changes,
                                         const names *labels)
{
    bool decodes = false;
    for (const section *each = NULL; (each = config_next(run, "metric", each));) {
        if (is_asked_for(each, labels))
            decodes |= (each->plugin->about->needs & FEINT_NEEDS_TEXT) != 0;
        else if (change_to(changes, each->name))
            return refuse_change(change_to(changes, each->name), "--metric leaves that metric out");
    }
    if (!decodes && change_to(changes, "decoder"))
        return refuse_change(change_to(changes, "decoder"),
                             "none of the metrics reads decoded text; add one with --metric");
    return FEINT_OK;
}

static feint_status score(session *s, const char *folder, const rescore_request *request,
                          const names *labels, json_t **scores)
{
    const int32_t split = request->split;
    bool is_own;
    FEINT_TRY(session_load_stored_data(s, folder, request->changes, split, &is_own));
    FEINT_TRY(shared_session_check_data(s));
    if (s->data->splits[split].count == 0)
        return fail(FEINT_BAD_INPUT, "the %s split is empty", split_names[split]);
    const uint32_t offers = offers_with_model(s->run, dataset_offers(s->data));
    for (const section *each = NULL; (each = config_next(s->run, "metric", each));)
        if (is_asked_for(each, labels))
            FEINT_TRY(section_check_needs(each, offers));
    FEINT_TRY(session_load_model(s, folder));
    FEINT_TRY(load_kept_epoch(s, folder, request->epoch));

    eval_stages stages = {0};
    evaluation task;
    feint_status status = session_open_eval_stages(s, is_asked_for, labels, split, &stages, &task);
    task.progress_label = split_names[split];
    if (status == FEINT_OK)
        status = evaluate(&task, scores);
    eval_stages_close(&stages);
    return status;
}

feint_status rescore_run(const char *folder, const rescore_request *request, placement where,
                         json_t *entry)
{
    const int32_t split = request->split;
    config *run;
    session s = {0};
    names labels = {0};
    json_t *scores = NULL;
    FEINT_TRY(record_load_config(folder, request->changes, &run));
    feint_status status = check_changes(request->changes, run, FOR_EVAL);
    if (status == FEINT_OK)
        status = add_metrics(run, request->metrics, &labels);
    if (status == FEINT_OK)
        status = check_metric_changes(run, request->changes, &labels);
    if (status == FEINT_OK)
        status = shared_session_start(&s, run, where);
    if (status == FEINT_OK)
        status = score(&s, folder, request, &labels, &scores);
    if (status == FEINT_OK)
        json_object_update_new(entry, json_pack("{s{sO}sOsOsO}", "metrics", split_names[split],
                                                json_object_get(scores, "values"), "signatures",
                                                json_object_get(scores, "signatures"), "evaluation",
                                                json_object_get(scores, "work"), "warnings",
                                                s.context.warnings));
    if (request->epoch > 0)
        json_object_set_new(entry, "epoch", json_integer(request->epoch));
    json_decref(scores);
    session_close(&s);
    names_free(&labels);
    config_free(run);
    return status;
}
