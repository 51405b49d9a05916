#include "session/shared_session.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "pipeline/needs.h"

static feint_status check_placement(const config *run, placement where)
{
    if (run_has_outside_model(run) && (where.world->ranks > 1 || where.devices > 0))
        return fail(FEINT_BAD_INPUT,
                    "the model '%s' runs outside feint, so %s; use one process, whose "
                    "--concurrency sets how many calls are in flight",
                    config_section(run, "model")->plugin->about->name,
                    where.devices > 0 ? "--gpus has no effect" : "ranks cannot share it");
    /* One that is named by path may stand in for a GPU's. */
    const plugin *backend = config_section(run, "backend")->plugin;
    const feint_backend *table = plugin_interface(backend, FEINT_BACKEND);
    if (where.devices > 0 && table->flags & FEINT_BACKEND_HOST_MEMORY && !backend->named_by_path)
        return fail(FEINT_BAD_INPUT,
                    "--gpus does not go with a --set backend.plugin that uses none");
    return FEINT_OK;
}

feint_status shared_session_start(session *opened, const config *run, placement where)
{
    FEINT_TRY(check_placement(run, where));
    placement alone = where;
    alone.world = &lone_world;
    FEINT_TRY(session_start(opened, run, alone));
    opened->ranks.world = where.world;
    return FEINT_OK;
}

feint_status shared_session_check_data(const session *open)
{
    const feint_world *world = open->ranks.world;
    hasher *state = hasher_new();
    const char *path;
    json_t *hash;
    json_object_foreach (open->context.inputs, path, hash)
        hasher_add_text(state, json_is_string(hash) ? json_string_value(hash) : "");
    const digest mine = hasher_finish(state);
    digest *all = allocate(world->ranks, sizeof *all);
    feint_status status = world->gather(world, &mine, sizeof mine, all);
    for (int32_t rank = 1; rank < world->ranks && status == FEINT_OK; rank++)
        if (strcmp(all[rank].hex, all[0].hex) != 0)
            status = fail(FEINT_BAD_INPUT,
                          "rank %d has read other data than rank 0; each reads the files itself, "
                          "so all machines need the same ones",
                          rank);
    free(all);
    return status;
}
