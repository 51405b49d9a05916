#include "store/results.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/names.h"
#include "store/record.h"

static void copy_members(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        if (json_object_get(from, *keys))
            json_object_set(to, *keys, json_object_get(from, *keys));
}

#define COPY_MEMBERS(to, from, ...) copy_members(to, from, (const char *const[]){__VA_ARGS__, NULL})

static json_t *result_of(const json_t *listed, const json_t *record)
{
    const char *scoring = json_text_at(listed, "scoring");
    const json_t *scores = scoring ? record_scores(record, scoring) : NULL;
    const bool failed = !scores && json_object_get(record, "error");
    json_t *result = json_object(), *warnings = json_array();
    COPY_MEMBERS(result, listed, "id", "dir");
    json_object_set_new(result, "status",
                        json_string(scores   ? "done"
                                    : failed ? "failed"
                                             : "stopped"));
    if (failed)
        COPY_MEMBERS(result, record, "error");
    COPY_MEMBERS(result, listed, "settings", "axes");
    COPY_MEMBERS(result, record, "parameters", "selected_epoch", "fallback", "remarks", "train");

    json_array_extend(warnings, json_object_get(record, "warnings"));
    for (size_t i = 0; i < json_array_size(json_object_get(scores, "warnings")); i++)
        json_append_distinct(warnings, json_array_get(json_object_get(scores, "warnings"), i));
    json_object_set_new(result, "warnings", warnings);
    json_object_set_new(result, "metrics", json_object());
    COPY_MEMBERS(result, scores, "metrics", "signatures", "evaluation", "verdict");
    return result;
}

/* A run that was scored without an audit may have had one since. */
static feint_status add_later_verdict(const char *run_folder, json_t *result)
{
    if (json_object_get(result, "verdict") || !has_file(run_folder, AUDIT_FILE))
        return FEINT_OK;
    json_t *findings;
    FEINT_TRY(stored_read(run_folder, AUDIT_FILE, &findings));
    COPY_MEMBERS(result, findings, "verdict");
    json_decref(findings);
    return FEINT_OK;
}

static feint_status add_result(const char *folder, const json_t *listed, json_t *runs)
{
    const char *name = json_text_at(listed, "dir");
    if (!name || strchr(name, '/'))
        return fail(FEINT_BAD_INPUT, "%s/%s: a run lacks its folder's name", folder, SWEEP_FILE);
    char *run_folder = path_join(folder, name);
    json_t *record;
    feint_status status = record_read(run_folder, &record);
    json_t *result = result_of(listed, record);
    json_array_append_new(runs, result);
    if (status == FEINT_OK)
        status = add_later_verdict(run_folder, result);
    json_decref(record);
    free(run_folder);
    return status;
}

feint_status results_collect(const char *folder, json_t **results)
{
    json_t *sweep;
    *results = NULL;
    if (!has_file(folder, SWEEP_FILE))
        return fail(FEINT_BAD_INPUT, "%s is no output folder of `feint run`: it lacks %s", folder,
                    SWEEP_FILE);
    FEINT_TRY(stored_read(folder, SWEEP_FILE, &sweep));
    const json_t *listed = json_object_get(sweep, "runs");
    json_t *runs = json_array();
    feint_status status = FEINT_OK;
    for (size_t i = 0; i < json_array_size(listed) && status == FEINT_OK; i++)
        status = add_result(folder, json_array_get(listed, i), runs);
    if (status == FEINT_OK) {
        *results = stored_new();
        COPY_MEMBERS(*results, sweep, "name");
        json_object_set(*results, "runs", runs);
    }
    json_decref(runs);
    json_decref(sweep);
    return status;
}

feint_status results_rebuild(const char *folder, json_t **results)
{
    /* Under the lock, older results cannot replace newer ones. */
    int lock = -1;
    json_t *collected = NULL;
    feint_status status =
        has_file(folder, SWEEP_FILE) ? lock_folder(folder, true, &lock) : FEINT_OK;
    if (status == FEINT_OK)
        status = results_collect(folder, &collected);
    if (status == FEINT_OK)
        status = stored_write(folder, RESULTS_FILE, collected);
    if (lock >= 0)
        close(lock);
    if (results)
        *results = status == FEINT_OK ? json_incref(collected) : NULL;
    json_decref(collected);
    return status;
}

feint_status save_reporters(const char *folder, const config *run)
{
    char *absolute = path_absolute(folder), *path = path_join(folder, REPORTERS_FILE);
    char *text = config_text(run, absolute);
    const feint_status status = write_file(path, text, strlen(text));
    free(text);
    free(path);
    free(absolute);
    return status;
}

static feint_status find_single_run(const char *path, json_t *runs)
{
    json_t *record;
    FEINT_TRY(record_require_weights(path));
    FEINT_TRY(record_read(path, &record));
    char *absolute = path_absolute(path);
    json_array_append_new(runs, json_pack("{sO?sos{}so}", "id", json_object_get(record, "id"),
                                          "dir", json_any_text(path_name(absolute)), "axes",
                                          "folder", json_any_text(path)));
    free(absolute);
    json_decref(record);
    return FEINT_OK;
}

static feint_status find_sweep_runs(const char *path, json_t *runs)
{
    json_t *results, *each;
    size_t index;
    names seen = {0};
    FEINT_TRY(results_collect(path, &results));
    json_array_foreach (json_object_get(results, "runs"), index, each) {
        const int64_t known = seen.list.count;
        if (names_add(&seen, json_text_at(each, "dir")) < known)
            continue;
        char *folder = path_join(path, json_text_at(each, "dir"));
        if (record_require_weights(folder) == FEINT_OK) {
            json_t *run = json_object();
            COPY_MEMBERS(run, each, "id", "dir", "axes");
            json_object_set_new(run, "folder", json_any_text(folder));
            json_array_append_new(runs, run);
        } else {
            tell("skipped: %s", error_message());
        }
        free(folder);
    }
    names_free(&seen);
    json_decref(results);
    return json_array_size(runs) ? FEINT_OK
                                 : fail(FEINT_BAD_INPUT, "%s holds no finished run", path);
}

feint_status find_saved_runs(const char *path, json_t **runs)
{
    *runs = json_array();
    const feint_status status =
        has_file(path, SWEEP_FILE) ? find_sweep_runs(path, *runs) : find_single_run(path, *runs);
    if (status != FEINT_OK) {
        json_decref(*runs);
        *runs = NULL;
    }
    return status;
}
