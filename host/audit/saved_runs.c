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
#include "session/shared_session.h"
#include "session/stored_data.h"
#include "store/record.h"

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
    /* Another back end computes the same model. */
    const char *const backend[] = {change_to(changes, "backend.plugin"), NULL};
    if (*changes && record_load_config(folder, backend, &stored) != FEINT_OK)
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
                                  json_t *findings, bool *is_stored)
{
    bool is_own_data;
    FEINT_TRY(session_load_stored_data(s, folder, changes, FEINT_TEST, &is_own_data));
    FEINT_TRY(shared_session_check_data(s));
    FEINT_TRY(audit_check_data(s->run, s->data));
    /* All ranks help to make the files that the first one stores. */
    *is_stored = session_writes(s) && may_store(folder, s->run, changes, is_own_data);
    double wants_files = *is_stored;
    FEINT_TRY(world_sum(s->ranks.world, &wants_files, 1));
    s->answers_folder = access(folder, W_OK) == 0 ? folder : NULL;
    FEINT_TRY(session_load_model(s, folder));
    FEINT_TRY(audit_compare_groups(s, findings));
    audit_files files = {.changes.folder = *is_stored ? folder : NULL};
    feint_status status =
        audit_model(s, json_text_at(findings, "dir"), findings, wants_files > 0 ? &files : NULL);
    if (status == FEINT_OK && *is_stored)
        status = store(folder, findings, &files);
    if (status == FEINT_OK)
        outside_drop_answers(s->model);
    audit_files_free(&files);
    return status;
}

feint_status audit_saved_run(const char *folder, const char *const *changes, placement where,
                             json_t *findings, bool *is_stored)
{
    config *run;
    session s = {0};
    FEINT_TRY(record_load_config(folder, changes, &run));
    feint_status status = check_changes(changes, run, FOR_AUDIT);
    if (status == FEINT_OK)
        status = shared_session_start(&s, run, where);
    if (status == FEINT_OK)
        status = audit_session(&s, folder, changes, findings, is_stored);
    session_close(&s);
    config_free(run);
    return status;
}
