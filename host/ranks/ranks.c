#include "ranks/ranks.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "plugins/crash.h"

static feint_status gather_alone(const feint_world *world, const void *mine, int64_t bytes,
                                 void *all)
{
    (void)world;
    memcpy(all, mine, (size_t)bytes);
    return FEINT_OK;
}

const feint_world lone_world = {
    .size = sizeof(feint_world), .ranks = 1, .local_ranks = 1, .gather = gather_alone};

feint_status ranks_begin_sum(const ranks *group, float *values, int64_t count)
{
    if (!group->stage || count == 0)
        return FEINT_OK;
    return CALL(group->stage, group->collective->sum(group->stage->self, values, count));
}

feint_status ranks_finish_sums(const ranks *group)
{
    return group->stage ? CALL(group->stage, group->collective->finish(group->stage->self))
                        : FEINT_OK;
}

bool is_run_failure(feint_status status)
{
    return status != FEINT_OK && status != STATUS_STOPPED;
}

void ranks_abort_on_failure(const ranks *group, feint_status status)
{
    if (!is_run_failure(status) || !group->stage ||
        !FEINT_HAS(feint_collective, group->collective, abort) || !group->collective->abort)
        return;
    exit_timer timer = {0};
    char *reason =
        text_format("rank %d: %s (and its collective hung)", group->world->rank, error_message());
    exit_timer_set(&timer, SECONDS_AFTER_FAILURE, reason);
    ASK(group->stage, group->collective->abort(group->stage->self));
    exit_timer_cancel(&timer);
    free(reason);
}

feint_status world_sum(const feint_world *world, double *values, int64_t count)
{
    if (world->ranks == 1 || count == 0)
        return FEINT_OK;
    double *all = allocate(world->ranks * count, sizeof *all);
    const feint_status status = world->gather(world, values, count * (int64_t)sizeof *all, all);
    for (int64_t i = 0; i < count; i++) {
        values[i] = 0;
        for (int32_t rank = 0; rank < world->ranks; rank++)
            values[i] += all[rank * count + i];
    }
    free(all);
    return status;
}

feint_status world_check_view(const feint_world *world, const char *folder, int64_t value)
{
    int64_t *all = allocate(world->ranks, sizeof *all);
    feint_status status = world->gather(world, &value, sizeof value, all);
    for (int32_t rank = 1; rank < world->ranks && status == FEINT_OK; rank++)
        if (all[rank] != all[0])
            status =
                fail(FEINT_FAILED,
                     "rank %d does not see in %s what rank 0 sees; all machines must share the "
                     "output folder",
                     rank, folder);
    free(all);
    return status;
}

feint_status world_gather_text(const feint_world *world, const char *mine, int64_t length,
                               char **all, int64_t *stride)
{
    int64_t *lengths = allocate(world->ranks, sizeof *lengths);
    feint_status status = world->gather(world, &length, sizeof length, lengths);
    *stride = length + 1;
    for (int32_t rank = 0; rank < world->ranks && status == FEINT_OK; rank++)
        *stride = MAX(*stride, lengths[rank] + 1);
    free(lengths);

    char *padded = allocate(*stride, 1);
    if (length > 0)
        memcpy(padded, mine, (size_t)length);
    *all = allocate(world->ranks, (size_t)*stride);
    if (status == FEINT_OK)
        status = world->gather(world, padded, *stride, *all);
    free(padded);
    return status;
}
