/* `feint run` and `feint check`. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/installation.h"
#include "base/signals.h"
#include "cli/command.h"
#include "report/report.h"
#include "schedule/listing.h"
#include "schedule/scheduler.h"
#include "session/session.h"
#include "store/results.h"

/* What both commands hold. */
typedef struct request {
    const char *path; /* of the pipeline */
    resources resources;
    LIST(const char *) set;
    plan plan;
} request;

/* For free(), ending in NULL. */
static const char **ended_list(const names *set)
{
    const char **list = allocate(set->list.count + 1, sizeof *list);
    for (int64_t i = 0; i < set->list.count; i++)
        list[i] = set->list.items[i];
    return list;
}

static feint_status check_reports(const plan *made)
{
    names axes = {0}, metrics = {0};
    for (const job *each = made->jobs.items; each < made->jobs.items + made->points; each++) {
        for (int64_t i = 0; i < each->run->axes.count; i++)
            names_add(&axes, each->run->axes.items[i].axis);
        for (const section *metric = NULL; (metric = config_next(each->run, "metric", metric));)
            names_add(&metrics, metric->label);
    }
    const char **axis_list = ended_list(&axes), **metric_list = ended_list(&metrics);
    const feint_status status = check_reporters(made->jobs.items[0].run, axis_list, metric_list);
    free(metric_list);
    free(axis_list);
    names_free(&metrics);
    names_free(&axes);
    return status;
}

/* The back end that --gpus implies. One that is named by path may be a stand-in for it. */
#define GPU_BACKEND "cuda"

static bool suits_gpus(const pipeline *chosen)
{
    for (int64_t i = 0; i < chosen->runs.count; i++)
        if (!uses_device(chosen->runs.items[i]) &&
            !config_section(chosen->runs.items[i], "backend")->plugin->named_by_path)
            return false;
    return true;
}

static feint_status load_pipeline(const invocation *given, request *made, const char *first_setting,
                                  pipeline *chosen)
{
    made->set.count = 0;
    if (first_setting)
        LIST_PUSH(made->set, first_setting);
    for (int64_t i = 0; i <= given->values[FLAG_SET].count; i++)
        LIST_PUSH(made->set, given->values[FLAG_SET].items[i]);
    return pipeline_load(made->path, &(overrides){made->set.items, given->values[FLAG_ONLY].items},
                         chosen);
}

static feint_status load_for_gpus(const invocation *given, request *made, pipeline *chosen)
{
    if (load_pipeline(given, made, NULL, chosen) == FEINT_OK) {
        if (suits_gpus(chosen))
            return FEINT_OK;
        pipeline_free(chosen);
        if (!registry_has("backend", GPU_BACKEND))
            return fail(FEINT_BAD_INPUT, "--gpus needs a build with CUDA: %s", error_message());
    }
    FEINT_TRY(load_pipeline(given, made, "backend.plugin=" GPU_BACKEND, chosen));
    if (suits_gpus(chosen))
        return FEINT_OK;
    pipeline_free(chosen);
    return fail(FEINT_BAD_INPUT, "--gpus does not go with a --set backend.plugin that uses none");
}

static feint_status make_request(const invocation *given, request *made)
{
    FEINT_TRY(flag_number(given, FLAG_JOBS, &made->resources.jobs));
    FEINT_TRY(flag_number(given, FLAG_GPUS, &made->resources.gpus));
    FEINT_TRY(flag_number(given, FLAG_RANKS, &made->resources.ranks));
    pipeline chosen;
    FEINT_TRY(made->resources.gpus ? load_for_gpus(given, made, &chosen)
                                   : load_pipeline(given, made, NULL, &chosen));
    const feint_status status =
        plan_make(&chosen, flag_value(given, FLAG_OUT), placement_alone().threads, &made->plan);
    pipeline_free(&chosen);
    FEINT_TRY(status);
    FEINT_TRY(resources_fit(&made->resources, &made->plan));
    return check_reports(&made->plan);
}

static feint_status with_request(const invocation *given, launch *all,
                                 feint_status (*act)(const invocation *, request *))
{
    pool memory = {0};
    request made = {.path = find_pipeline(given->operands[0], &memory), .resources.launch = all};
    feint_status status = make_request(given, &made);
    if (status == FEINT_OK)
        status = act(given, &made);
    plan_free(&made.plan);
    free(made.set.items);
    pool_free(&memory);
    return status;
}

static feint_status list_request(const invocation *given, const request *asked)
{
    /* The points that --only leaves out may not even load here; then they are not listed. */
    pipeline whole;
    if (!flag_value(given, FLAG_ONLY) ||
        pipeline_load(asked->path, &(overrides){.set = asked->set.items}, &whole) != FEINT_OK)
        return list_sweep(&asked->plan, NULL);
    const feint_status status = list_sweep(&asked->plan, &whole);
    pipeline_free(&whole);
    return status;
}

static feint_status work_and_report(const invocation *given, request *asked)
{
    const plan *work = &asked->plan;
    FEINT_TRY(resources_check_devices(&asked->resources, work));
    catch_stop_signals();
    FEINT_TRY(list_request(given, asked));
    const feint_status outcome = schedule(work, asked->resources);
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

static feint_status run(const invocation *given)
{
    launch all;
    feint_status status = launch_join(&all);
    if (status == FEINT_OK && all.where.world->rank > 0)
        status = launch_follow(&all);
    else if (status == FEINT_OK)
        status = with_request(given, all.stage ? &all : NULL, work_and_report);
    launch_leave(&all);
    return status;
}

static feint_status list_work(const invocation *given, request *asked)
{
    (void)given;
    static const char *const verbs[] = {[WORK_TRAIN] = "train",
                                        [WORK_RESUME] = "resume",
                                        [WORK_RESCORE] = "rescore",
                                        [WORK_NONE] = "done"};
    const plan *work = &asked->plan;
    for (const job *each = work->jobs.items; each < work->jobs.items + work->jobs.count; each++) {
        work_left left;
        FEINT_TRY(job_work(each, &left));
        printf("%-8s%s\n", verbs[left], each->name);
    }
    tell("%s is valid: %" PRId64 " run%s, in %s", work->name, work->jobs.count,
         work->jobs.count == 1 ? "" : "s", work->folder);
    return FEINT_OK;
}

static feint_status check(const invocation *given)
{
    return with_request(given, NULL, list_work);
}

const command run_command = {
    "run",
    "FILE",
    1,
    1,
    TAKES(SET) | TAKES(ONLY) | TAKES(OUT) | TAKES(JOBS) | TAKES(GPUS) | TAKES(RANKS),
    "train, select, test and report a pipeline",
    "Checks the whole pipeline, then trains, selects, tests and reports each of its runs.\n"
    "The same command again resumes what was stopped, retries what failed, rescores runs whose\n"
    "metrics or decoder have changed, and skips what is done.\n"
    "FILE may also name a pipeline that ships with feint, such as quickstart or paper/table4.\n"
    "Under mpirun or srun, all the launcher's ranks share each run.",
    run,
};

const command check_command = {
    "check",
    "FILE",
    1,
    1,
    TAKES(SET) | TAKES(ONLY) | TAKES(OUT) | TAKES(JOBS) | TAKES(GPUS) | TAKES(RANKS),
    "validate a pipeline, and list what is left to do",
    "Checks every key, sweep point and data file as `feint run` does, and lists each run as to\n"
    "train, to resume, to rescore or done. It writes nothing in the output folder.",
    check,
};
