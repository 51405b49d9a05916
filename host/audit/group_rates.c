#include "audit/group_rates.h"

#include "pipeline/needs.h"

bool compares_groups(const config *run)
{
    for (const section *each = NULL; (each = config_next(run, "metric", each));)
        if (groups_by_column(each, NULL))
            return true;
    return false;
}

feint_status audit_compare_groups(session *open, json_t *findings)
{
    if (!compares_groups(open->run))
        return FEINT_OK;
    eval_stages stages = {0};
    evaluation task;
    json_t *scores = NULL;
    feint_status status =
        session_open_eval_stages(open, groups_by_column, NULL, FEINT_TEST, &stages, &task);
    task.progress_label = "comparing groups";
    if (status == FEINT_OK)
        status = evaluate(&task, &scores);
    eval_stages_close(&stages);
    json_object_set(findings, "metrics", json_object_get(scores, "values"));
    json_object_set(findings, "signatures", json_object_get(scores, "signatures"));
    json_decref(scores);
    return status;
}
