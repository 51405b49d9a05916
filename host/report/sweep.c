#include "report/sweep.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/files.h"
#include "base/signals.h"
#include "report/report.h"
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

static feint_status check_reports(const plan *work)
{
    names axes = {0}, metrics = {0};
    for (const job *each = work->jobs.items; each < work->jobs.items + work->points; each++) {
        for (int64_t i = 0; i < each->run->axes.count; i++)
            names_add(&axes, each->run->axes.items[i].axis);
        for (const section *metric = NULL; (metric = config_next(each->run, "metric", metric));)
            names_add(&metrics, metric->label);
    }
    const char **axis_list = ended_list(&axes), **metric_list = ended_list(&metrics);
    const feint_status status = check_reporters(work->jobs.items[0].run, axis_list, metric_list);
    free(metric_list);
    free(axis_list);
    names_free(&metrics);
    names_free(&axes);
    return status;
}

feint_status check_sweep(const sweep_request *request, planned_sweep *sweep)
{
    FEINT_TRY(sweep_plan(request, sweep));
    return check_reports(&sweep->plan);
}

/* `outcome` is the scheduler's status. Its failure takes precedence over one in reporting. */
static feint_status report_outcome(const plan *work, feint_status outcome)
{
    char *reason = text_copy(error_message());
    json_t *results;
    feint_status status = results_rebuild(work->folder, &results);
    if (status == FEINT_OK)
        tell("results are in %s", work->folder);
    if (status == FEINT_OK && outcome != STATUS_STOPPED && outcome != STATUS_DISK_FULL)
        status = run_reporters(work->jobs.items[0].run, work->folder, results);
    if (status != FEINT_OK && outcome != FEINT_OK)
        tell("%s", error_message());
    if (outcome != FEINT_OK)
        status = fail(outcome, "%s", reason);
    json_decref(results);
    free(reason);
    return status;
}

static feint_status run_planned(const planned_sweep *sweep)
{
    FEINT_TRY(resources_check_devices(&sweep->resources, &sweep->plan));
    catch_stop_signals();
    FEINT_TRY(planned_sweep_store(sweep));
    return report_outcome(&sweep->plan, schedule(&sweep->plan, sweep->resources));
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

feint_status report_sweep(const char *folder, const char *const *changes)
{
    json_t *results;
    FEINT_TRY(results_rebuild(folder, &results));

    pipeline saved;
    char *path = path_join(folder, REPORTERS_FILE);
    feint_status status = pipeline_load(path, &(overrides){.set = changes}, &saved);
    if (status == FEINT_OK) {
        status = run_reporters(saved.runs.items[0], folder, results);
        pipeline_free(&saved);
    }
    free(path);
    json_decref(results);
    return status;
}
