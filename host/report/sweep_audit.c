#include "report/sweep_audit.h"

#include <unistd.h>

#include "audit/saved_runs.h"
#include "base/files.h"
#include "base/json.h"
#include "store/record.h"
#include "store/results.h"

/* Adds "findings" and "is_stored" to an entry of `find_saved_runs`. */
static feint_status audit_run(const void *context, placement where, json_t *run)
{
    const sweep_audit *asked = context;
    json_t *findings = json_pack("{sO?sOsO?}", "id", json_object_get(run, "id"), "dir",
                                 json_object_get(run, "dir"), "axes", json_object_get(run, "axes"));
    bool is_stored = false;
    const feint_status status =
        audit_saved_run(json_text_at(run, "folder"), asked->changes, where, findings, &is_stored);
    json_object_update_new(run, json_pack("{sosb}", "findings", findings, "is_stored", is_stored));
    return status;
}

static void show_run(const void *context, const json_t *run, size_t index)
{
    const sweep_audit *asked = context;
    asked->show(json_object_get(run, "findings"), index);
}

feint_status audit_sweep(const sweep_audit *asked, resources given, json_t *audits, size_t *skipped)
{
    task_list tasks = {
        .context = asked, .perform = audit_run, .show = asked->show ? show_run : NULL};
    FEINT_TRY(find_saved_runs(asked->path, &tasks.items, skipped));
    const feint_status status = tasks_run(&tasks, given);
    bool has_stored = false;
    for (size_t i = 0; i < json_array_size(tasks.items); i++) {
        const json_t *run = json_array_get(tasks.items, i);
        json_array_append(audits, json_object_get(run, "findings"));
        has_stored |= json_is_true(json_object_get(run, "is_stored"));
    }
    json_decref(tasks.items);
    FEINT_TRY(status);
    return has_file(asked->path, SWEEP_FILE) && has_stored && access(asked->path, W_OK) == 0
               ? results_rebuild(asked->path, NULL)
               : FEINT_OK;
}
