#include "report/sweep.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/signals.h"
#include "pipeline/changes.h"
#include "report/report.h"
#include "schedule/listing.h"
#include "schedule/scheduler.h"
#include "store/results.h"

/* For free(), ending in NULL. */
static const char **ended_list(const names *set)
{
    const char **list = allocate(set->list.count + 1, sizeof *list);
    for (int64_t i = 0; i < set->list.count; i++)
        list[i] = set->list.items[i];
    return list;
}

/* `points` is an array of objects with "axes" and "settings", as results.json lists them. */
static feint_status check_reports(const config *run, const json_t *points)
{
    names axes = {0}, metrics = {0};
    pool memory = {0};
    const char *key;
    json_t *value;
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_object_foreach (json_object_get(json_array_get(points, i), "axes"), key, value)
            names_add(&axes, key);
        json_object_foreach (json_object_get(json_array_get(points, i), "settings"), key, value)
            if (strncmp(key, "metric.", 7) == 0)
                names_add(&metrics, pool_text(&memory, key + 7, strcspn(key + 7, ".")));
    }
    const char **axis_list = ended_list(&axes), **metric_list = ended_list(&metrics);
    const feint_status status = check_reporters(run, axis_list, metric_list);
    free(metric_list);
    free(axis_list);
    names_free(&metrics);
    names_free(&axes);
    pool_free(&memory);
    return status;
}

feint_status check_sweep(const sweep_request *request, planned_sweep *sweep)
{
    FEINT_TRY(sweep_plan(request, sweep));
    json_t *points = list_points(&sweep->plan);
    const feint_status status = check_reports(sweep->plan.jobs.items[0].run, points);
    json_decref(points);
    return status;
}

/* Another command may have listed its own runs in the folder, so this one lists them again. It
 * keeps the lock while it reports, so that all the folder's files are of one command. */
static feint_status publish(const planned_sweep *sweep, bool has_ended, bool reports)
{
    const plan *work = &sweep->plan;
    int lock;
    json_t *results = NULL;
    FEINT_TRY(lock_folder(work->folder, true, &lock));
    feint_status status = planned_sweep_store(sweep, &results);
    if (status == FEINT_OK && has_ended)
        tell("results are in %s", work->folder);
    if (status == FEINT_OK && reports)
        status = run_reporters(work->jobs.items[0].run, work->folder, results);
    json_decref(results);
    close(lock);
    return status;
}

/* `outcome` is the scheduler's status. Its failure takes precedence over one in reporting. */
static feint_status report_outcome(const planned_sweep *sweep, feint_status outcome)
{
    char *reason = text_copy(error_message());
    feint_status status =
        publish(sweep, true, outcome != STATUS_STOPPED && outcome != STATUS_DISK_FULL);
    if (status != FEINT_OK && outcome != FEINT_OK)
        tell("%s", error_message());
    if (outcome != FEINT_OK)
        status = fail(outcome, "%s", reason);
    free(reason);
    return status;
}

static feint_status run_planned(const planned_sweep *sweep)
{
    if (sweep->plan.refusal)
        return fail(FEINT_BAD_INPUT, "%s", sweep->plan.refusal);
    FEINT_TRY(resources_check_devices(&sweep->resources, &sweep->plan));
    catch_stop_signals();
    FEINT_TRY(make_folders(sweep->plan.folder));
    FEINT_TRY(publish(sweep, false, false));
    return report_outcome(sweep, schedule(&sweep->plan, sweep->resources));
}

feint_status run_sweep(const sweep_request *request)
{
    planned_sweep sweep;
    feint_status status = check_sweep(request, &sweep);
    if (status == FEINT_OK)
        status = run_planned(&sweep);
    planned_sweep_free(&sweep);
    return status;
}

static void tell_failures(const json_t *results)
{
    const json_t *runs = json_object_get(results, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        if (json_text_at(run, "error"))
            tell("%s: failed: %s", json_text_at(run, "dir"), json_text_at(run, "error"));
    }
}

static feint_status report_locked(const char *folder, const char *const *changes)
{
    pipeline saved;
    char *path = path_join(folder, REPORTERS_FILE);
    feint_status status = pipeline_load(path, &(overrides){.set = changes}, &saved);
    free(path);
    FEINT_TRY(status);
    json_t *results = NULL;
    status = check_changes(changes, saved.runs.items[0], FOR_REPORT);
    if (status == FEINT_OK)
        status = results_store(folder, &results);
    if (status == FEINT_OK && *changes)
        status = check_reports(saved.runs.items[0], json_object_get(results, "runs"));
    tell_failures(results);
    if (status == FEINT_OK)
        status = run_reporters(saved.runs.items[0], folder, results);
    json_decref(results);
    pipeline_free(&saved);
    return status;
}

feint_status report_sweep(const char *folder, const char *const *changes)
{
    int lock;
    FEINT_TRY(lock_sweep(folder, &lock));
    const feint_status status = report_locked(folder, changes);
    close(lock);
    return status;
}
