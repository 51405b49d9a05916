#include "audit/saved_runs.h"

#include <string.h>
#include <unistd.h>

#include "audit/audit.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "store/record.h"
#include "store/results.h"

/* With --set the findings are not about the run as it is stored. */
static bool may_store_in(const char *const *changes, const char *folder)
{
    return !*changes && access(folder, W_OK) == 0;
}

/* Nor are they if its files have changed since. */
static feint_status is_own_data(const char *folder, const digest *data, bool *same)
{
    json_t *record;
    FEINT_TRY(record_read(folder, &record));
    *same = json_text_at(record, "data") && strcmp(json_text_at(record, "data"), data->hex) == 0;
    json_decref(record);
    if (!*same)
        tell("%s: the data has changed since the run, so this audit is not stored", folder);
    return FEINT_OK;
}

static feint_status store(const char *folder, json_t *findings, const json_t *samples)
{
    int lock;
    FEINT_TRY(lock_folder(folder, true, &lock));
    const feint_status status = audit_save(folder, findings, samples);
    close(lock);
    return status;
}

static feint_status check_data(const dataset *data)
{
    if (data->splits[FEINT_TEST].count == 0)
        return fail(FEINT_BAD_INPUT, "there is nothing to audit: the test split is empty");
    if (!(dataset_offers(data) & FEINT_NEEDS_MARKS))
        return fail(FEINT_BAD_INPUT,
                    "there is nothing to audit: the data marks no words; name some with --set "
                    "transform.mark-words.words=he,she or link sentence pairs with --set "
                    "transform.align.enabled=true");
    return FEINT_OK;
}

static feint_status audit_session(session *s, const char *folder, bool stores, json_t *findings)
{
    digest data;
    FEINT_TRY(session_load_data(s, &data));
    FEINT_TRY(check_data(s->data));
    if (stores)
        FEINT_TRY(is_own_data(folder, &data, &stores));
    FEINT_TRY(session_load_model(s, folder));
    json_t *samples = NULL;
    feint_status status =
        audit_model(s, json_text_at(findings, "dir"), findings, stores ? &samples : NULL);
    if (status == FEINT_OK && stores)
        status = store(folder, findings, samples);
    json_decref(samples);
    return status;
}

static feint_status audit_run(const char *const *changes, const char *folder, json_t *findings)
{
    config *run;
    session s = {0};
    FEINT_TRY(record_load_config(folder, changes, &run));
    feint_status status = session_start(&s, run, placement_alone());
    if (status == FEINT_OK)
        status = audit_session(&s, folder, may_store_in(changes, folder), findings);
    session_close(&s);
    config_free(run);
    return status;
}

feint_status audit_saved_runs(const char *path, const char *const *changes, json_t *audits,
                              void (*show)(const json_t *findings, size_t index))
{
    json_t *runs;
    FEINT_TRY(find_saved_runs(path, &runs));
    feint_status status = FEINT_OK;
    for (size_t i = 0; i < json_array_size(runs) && status == FEINT_OK; i++) {
        const json_t *run = json_array_get(runs, i);
        json_t *findings =
            json_pack("{sO?sOsO?}", "id", json_object_get(run, "id"), "dir",
                      json_object_get(run, "dir"), "axes", json_object_get(run, "axes"));
        json_array_append_new(audits, findings);
        status = audit_run(changes, json_text_at(run, "folder"), findings);
        if (status == FEINT_OK && show)
            show(findings, i);
    }
    json_decref(runs);
    FEINT_TRY(status);
    return has_file(path, SWEEP_FILE) && may_store_in(changes, path) ? results_rebuild(path, NULL)
                                                                     : FEINT_OK;
}
