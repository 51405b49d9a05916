/* `feint run` and `feint check`. */
#include <inttypes.h>

#include "base/error.h"
#include "cli/resource_flags.h"
#include "report/sweep.h"
#include "schedule/job_folder.h"
#include "support/figure.h"

static feint_status parse_request(const invocation *given, sweep_request *request)
{
    *request = (sweep_request){
        .pipeline = given->operands[0],
        .changes = {given->values[FLAG_SET].items, given->values[FLAG_ONLY].items},
        .folder = flag_value(given, FLAG_OUT),
    };
    return read_resource_flags(given, &request->resources);
}

/* Only rank 0 reads the flags, so that a mistake is reported once. */
static feint_status run_as_rank_0(const invocation *given, launch *all)
{
    sweep_request request;
    FEINT_TRY(parse_request(given, &request));
    request.resources.launch = all->stage ? all : NULL;
    return run_sweep(&request);
}

static feint_status run(const invocation *given)
{
    launch all;
    feint_status status = launch_join(&all);
    if (status == FEINT_OK)
        status = all.where.world->rank == 0 ? run_as_rank_0(given, &all) : launch_follow(&all);
    launch_leave(&all);
    return status;
}

static feint_status print_work_left(const plan *work)
{
    static const char *const verbs[] = {[WORK_TRAIN] = "train",
                                        [WORK_RESUME] = "resume",
                                        [WORK_RESCORE] = "rescore",
                                        [WORK_NONE] = "done"};
    int64_t unreadable = 0;
    for (const job *each = work->jobs.items; each < work->jobs.items + work->jobs.count; each++) {
        work_left left;
        if (job_review(each, &left) == FEINT_OK) {
            printf("%-8s%s\n", verbs[left], each->name);
        } else {
            tell("%s", error_message());
            unreadable++;
        }
    }
    if (unreadable > 0)
        return fail(FEINT_BAD_INPUT, "%" PRId64 " of the stored runs cannot be read", unreadable);
    if (work->refusal)
        tell("warning: `feint run` will refuse this: %s", work->refusal);
    else
        tell("%s is valid: %" PRId64 " run%s, in %s", work->name, work->jobs.count,
             plural((double)work->jobs.count), work->folder);
    return FEINT_OK;
}

static feint_status check(const invocation *given)
{
    sweep_request request;
    planned_sweep sweep;
    FEINT_TRY(parse_request(given, &request));
    feint_status status = check_sweep(&request, &sweep);
    if (status == FEINT_OK)
        status = print_work_left(&sweep.plan);
    planned_sweep_free(&sweep);
    return status;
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
