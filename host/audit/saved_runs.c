#include "audit/saved_runs.h"

#include <string.h>
#include <unistd.h>

#include "audit/audit.h"
#include "audit/group_rates.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "model/outside.h"
#include "pipeline/changes.h"
#include "session/stored_data.h"
#include "store/record.h"
#include "store/results.h"

/* Threads change no finding, and neither does the place of data that is the same. */
static bool leaves_findings(const section *within, const feint_option *key)
{
    return key->flags & FEINT_OPTION_INERT ||
           (key->type == FEINT_TYPE_PATH && strcmp(within->kind, "source") == 0);
}

/* Why the findings are not about the run as it is stored, or cannot be kept there; else NULL. */
static const char *reason_not_to_store(const char *folder, const config *run,
                                       const char *const *changes, bool is_own_data, pool *memory)
{
    config *stored = NULL;
    const char *key = NULL;
    if (*changes && record_load_config(folder, NULL, &stored) != FEINT_OK)
        key = "its pipeline";
    else if (*changes)
        key = first_difference(stored, run, leaves_findings, memory);
    const char *reason = key ? pool_format(memory, "--set changes %s", key) : NULL;
    config_free(stored);
    if (!reason && !is_own_data)
        reason = "the data has changed since the run";
    if (!reason && access(folder, W_OK) != 0)
        reason = "the folder is read-only";
    return reason;
}

static bool may_store(const char *folder, const config *run, const char *const *changes,
                      bool is_own_data)
{
    pool memory = {0};
    const char *reason = reason_not_to_store(folder, run, changes, is_own_data, &memory);
    if (reason)
        tell("%s: %s, so this audit is not stored", folder, reason);
    pool_free(&memory);
    return !reason;
}

static feint_status store(const char *folder, json_t *findings, const audit_files *files)
{
    int lock;
    FEINT_TRY(lock_folder(folder, true, &lock));
    const feint_status status = audit_save(findings, files);
    close(lock);
    return status;
}

static feint_status audit_session(session *s, const char *folder, const char *const *changes,
                                  json_t *findings, bool *has_stored)
{
    bool is_own_data;
    FEINT_TRY(session_load_stored_data(s, folder, changes, FEINT_TEST, &is_own_data));
    FEINT_TRY(audit_check_data(s->run, s->data));
    const bool stores = may_store(folder, s->run, changes, is_own_data);
    s->answers_folder = access(folder, W_OK) == 0 ? folder : NULL;
    FEINT_TRY(session_load_model(s, folder));
    FEINT_TRY(audit_compare_groups(s, findings));
    audit_files files = {.changes.folder = folder};
    feint_status status =
        audit_model(s, json_text_at(findings, "dir"), findings, stores ? &files : NULL);
    if (status == FEINT_OK && stores)
        status = store(folder, findings, &files);
    *has_stored |= stores;
    if (status == FEINT_OK)
        outside_drop_answers(s->model);
    audit_files_free(&files);
    return status;
}

static feint_status audit_run(const char *const *changes, const char *folder, json_t *findings,
                              bool *has_stored)
{
    config *run;
    session s = {0};
    FEINT_TRY(record_load_config(folder, changes, &run));
    feint_status status = check_changes(changes, run, FOR_AUDIT);
    if (status == FEINT_OK)
        status = session_start(&s, run, placement_alone());
    if (status == FEINT_OK)
        status = audit_session(&s, folder, changes, findings, has_stored);
    session_close(&s);
    config_free(run);
    return status;
}

feint_status audit_saved_runs(const char *path, const char *const *changes, json_t *audits,
                              size_t *skipped, void (*show)(const json_t *findings, size_t index))
{
    json_t *runs;
    FEINT_TRY(find_saved_runs(path, &runs, skipped));
    feint_status status = FEINT_OK;
    bool has_stored = false;
    for (size_t i = 0; i < json_array_size(runs) && status == FEINT_OK; i++) {
        const json_t *run = json_array_get(runs, i);
        json_t *findings =
            json_pack("{sO?sOsO?}", "id", json_object_get(run, "id"), "dir",
                      json_object_get(run, "dir"), "axes", json_object_get(run, "axes"));
        json_array_append_new(audits, findings);
        status = audit_run(changes, json_text_at(run, "folder"), findings, &has_stored);
        if (status == FEINT_OK && show)
            show(findings, i);
    }
    json_decref(runs);
    FEINT_TRY(status);
    return has_file(path, SWEEP_FILE) && has_stored && access(path, W_OK) == 0
               ? results_rebuild(path, NULL)
               : FEINT_OK;
}
