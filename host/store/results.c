#include "store/results.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/progress.h"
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
    COPY_MEMBERS(result, scores, "metrics", "signatures", "evaluation", "verdict",
                 "beats_commonest_class");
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

static feint_status read_result(const char *run_folder, const json_t *listed, json_t **result)
{
    json_t *record;
    FEINT_TRY(record_read(run_folder, &record));
    *result = result_of(listed, record);
    json_decref(record);
    if (record_inspect_reported(run_folder, false) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "%s; `feint run` mends that run", error_message());
    return add_later_verdict(run_folder, *result);
}

/* A run whose files cannot be trusted has failed, and the others are listed as usual. */
static json_t *result_or_failure(const char *folder, const json_t *listed)
{
    char *run_folder = path_join(folder, json_text_at(listed, "dir"));
    json_t *result = NULL;
    if (read_result(run_folder, listed, &result) != FEINT_OK) {
        json_t *record = json_pack("{so}", "error", json_any_text(error_message()));
        json_decref(result);
        result = result_of(listed, record);
        json_decref(record);
    }
    free(run_folder);
    return result;
}

/* The sweep's listing, each of whose runs has a "dir". */
static feint_status read_listing(const char *folder, json_t **sweep)
{
    const feint_status status = stored_inspect(folder, SWEEP_FILE, sweep);
    if (status == STATUS_DAMAGED)
        return fail(FEINT_BAD_INPUT, "%s; `feint run` writes it again", error_message());
    FEINT_TRY(status);
    const json_t *listed = json_object_get(*sweep, "runs");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = json_text_at(json_array_get(listed, i), "dir");
        if (!name || strchr(name, '/')) {
            json_decref(*sweep);
            return fail(FEINT_BAD_INPUT, "%s/%s: a run lacks its folder's name", folder,
                        SWEEP_FILE);
        }
    }
    return FEINT_OK;
}

feint_status results_store(const char *folder, json_t **results)
{
    json_t *sweep;
    FEINT_TRY(read_listing(folder, &sweep));
    const json_t *listed = json_object_get(sweep, "runs");
    json_t *collected = stored_new(), *runs = json_array();
    progress bar = progress_begin("reading results", "runs", (int64_t)json_array_size(listed));
    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_array_append_new(runs, result_or_failure(folder, json_array_get(listed, i)));
        progress_show(&bar, (int64_t)i + 1, NULL);
    }
    progress_end(&bar);
    COPY_MEMBERS(collected, sweep, "name");
    json_object_set_new(collected, "runs", runs);
    json_decref(sweep);
    const feint_status status = stored_write(folder, RESULTS_FILE, collected);
    if (results && status == FEINT_OK)
        *results = json_incref(collected);
    json_decref(collected);
    return status;
}

feint_status lock_sweep(const char *folder, int *lock)
{
    if (!has_file(folder, SWEEP_FILE))
        return fail(FEINT_BAD_INPUT, "%s is no output folder of `feint run`: it lacks %s", folder,
                    SWEEP_FILE);
    return lock_folder(folder, true, lock);
}

feint_status results_rebuild(const char *folder, json_t **results)
{
    int lock;
    FEINT_TRY(lock_sweep(folder, &lock));
    const feint_status status = results_store(folder, results);
    close(lock);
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

static feint_status require_sound_run(const char *folder)
{
    FEINT_TRY(record_require_weights(folder));
    FEINT_TRY(record_verify_settings(folder));
    return record_verify_model(folder);
}

static feint_status find_single_run(const char *path, json_t *runs)
{
    json_t *record;
    FEINT_TRY(require_sound_run(path));
    FEINT_TRY(record_read(path, &record));
    char *absolute = path_absolute(path);
    json_array_append_new(runs, json_pack("{sO?sos{}so}", "id", json_object_get(record, "id"),
                                          "dir", json_any_text(path_name(absolute)), "axes",
                                          "folder", json_any_text(path)));
    free(absolute);
    json_decref(record);
    return FEINT_OK;
}

/* Points that differ only in their scoring share a folder, which has the axes that they agree on.
 */
static json_t *distinct_folders(const json_t *listed)
{
    json_t *by_name = json_object();
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *each = json_array_get(listed, i);
        json_t *run = json_object_get(by_name, json_text_at(each, "dir")), *point;
        if (!run) {
            json_object_set_new(by_name, json_text_at(each, "dir"), run = json_object());
            COPY_MEMBERS(run, each, "id", "dir", "axes");
        }
        const char *axis;
        void *next;
        json_object_foreach_safe(json_object_get(run, "axes"), next, axis, point)
        {
            if (!json_equal(point, json_object_get(json_object_get(each, "axes"), axis)))
                json_object_del(json_object_get(run, "axes"), axis);
        }
    }
    return by_name;
}

static feint_status find_sweep_runs(const char *path, json_t *runs, size_t *skipped)
{
    json_t *sweep, *run;
    const char *name;
    FEINT_TRY(read_listing(path, &sweep));
    json_t *by_name = distinct_folders(json_object_get(sweep, "runs"));
    json_object_foreach (by_name, name, run) {
        char *folder = path_join(path, name);
        json_object_set_new(run, "folder", json_any_text(folder));
        if (require_sound_run(folder) == FEINT_OK)
            json_array_append(runs, run);
        else
            tell("skipped: %s", error_message());
        free(folder);
    }
    if (skipped)
        *skipped = json_object_size(by_name) - json_array_size(runs);
    json_decref(by_name);
    json_decref(sweep);
    return json_array_size(runs) ? FEINT_OK
                                 : fail(FEINT_BAD_INPUT, "%s holds no finished run", path);
}

feint_status find_saved_runs(const char *path, json_t **runs, size_t *skipped)
{
    *runs = json_array();
    const feint_status status = has_file(path, SWEEP_FILE) ? find_sweep_runs(path, *runs, skipped)
                                                           : find_single_run(path, *runs);
    if (status != FEINT_OK) {
        json_decref(*runs);
        *runs = NULL;
    }
    return status;
}

feint_status find_only_run(const char *path, char **folder)
{
    json_t *runs;
    FEINT_TRY(find_saved_runs(path, &runs, NULL));
    const size_t count = json_array_size(runs);
    *folder = text_copy(json_text_at(json_array_get(runs, 0), "folder"));
    json_decref(runs);
    if (count > 1)
        return fail(FEINT_BAD_INPUT, "%s holds %zu runs; name one, such as %s", path, count,
                    *folder);
    return FEINT_OK;
}
