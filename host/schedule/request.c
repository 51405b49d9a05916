#include "schedule/request.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/installation.h"
#include "pipeline/changes.h"
#include "schedule/listing.h"
#include "store/results.h"

static bool suits_gpus(const pipeline *loaded)
{
    for (int64_t i = 0; i < loaded->runs.count; i++)
        if (!uses_device(loaded->runs.items[i]) &&
            !config_section(loaded->runs.items[i], "backend")->plugin->named_by_path)
            return false;
    return true;
}

/* `implied` may be NULL. The request's own settings override it. */
static feint_status load_pipeline(const sweep_request *request, const char *implied,
                                  planned_sweep *sweep, pipeline *loaded)
{
    sweep->set.count = 0;
    if (implied)
        LIST_PUSH(sweep->set, implied);
    for (const char *const *each = request->changes.set; *each; each++)
        LIST_PUSH(sweep->set, *each);
    LIST_PUSH(sweep->set, NULL);
    return pipeline_load(sweep->path, &(overrides){sweep->set.items, sweep->only}, loaded);
}

static feint_status load_for_gpus(const sweep_request *request, planned_sweep *sweep,
                                  pipeline *loaded)
{
    if (load_pipeline(request, NULL, sweep, loaded) == FEINT_OK) {
        if (suits_gpus(loaded))
            return FEINT_OK;
        pipeline_free(loaded);
        if (!registry_has("backend", GPU_BACKEND))
            return fail(FEINT_BAD_INPUT, "--gpus needs a build with CUDA: %s", error_message());
    }
    FEINT_TRY(load_pipeline(request, "backend.plugin=" GPU_BACKEND, sweep, loaded));
    if (suits_gpus(loaded))
        return FEINT_OK;
    pipeline_free(loaded);
    return fail(FEINT_BAD_INPUT, "--gpus does not go with a --set backend.plugin that uses none");
}

feint_status sweep_plan(const sweep_request *request, planned_sweep *sweep)
{
    *sweep = (planned_sweep){.only = request->changes.only, .resources = request->resources};
    sweep->path = find_pipeline(request->pipeline, &sweep->memory);
    pipeline loaded;
    FEINT_TRY(request->resources.gpus ? load_for_gpus(request, sweep, &loaded)
                                      : load_pipeline(request, NULL, sweep, &loaded));
    /* The points that --only leaves out may not even load here; then they are not listed. */
    if (*sweep->only)
        (void)pipeline_load(sweep->path, &(overrides){.set = sweep->set.items}, &sweep->whole);
    feint_status status =
        *sweep->only ? FEINT_OK : check_sweep_changes(request->changes.set, &loaded);
    if (status == FEINT_OK)
        status = plan_make(&loaded, request->folder, placement_alone().threads, &sweep->plan);
    pipeline_free(&loaded);
    FEINT_TRY(status);
    return resources_fit(&sweep->resources, &sweep->plan);
}

feint_status planned_sweep_store(const planned_sweep *sweep, json_t **results)
{
    FEINT_TRY(list_sweep(&sweep->plan, sweep->whole.runs.count > 0 ? &sweep->whole : NULL));
    return results_store(sweep->plan.folder, results);
}

void planned_sweep_free(planned_sweep *sweep)
{
    plan_free(&sweep->plan);
    pipeline_free(&sweep->whole);
    free(sweep->set.items);
    pool_free(&sweep->memory);
}
