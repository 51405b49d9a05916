#include "ranks/agreement.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "plugins/crash.h"
#include "ranks/ranks.h"

enum { TIMEOUT_SECONDS = 5, FINISHED = -1 };

typedef struct rank_status {
    int64_t status;
    int64_t bytes;    /* of the gather that the rank is in, or FINISHED */
    char payload[48]; /* a small gather's data, which saves a second round */
} rank_status;

static feint_status keep_failure(agreement *self, feint_status status)
{
    if (status != FEINT_OK) {
        self->status = status;
        self->reason = text_copy(error_message());
    }
    return status;
}

/* Sets the error to that of `failed_rank`, and names that rank unless all have the same error. */
static feint_status adopt_failure(const agreement *self, int32_t failed_rank)
{
    const feint_status status = (feint_status)self->statuses[failed_rank].status;
    const char *mine = self->statuses[self->world.rank].status == FEINT_OK ? "" : error_message();
    char *reasons;
    int64_t stride;
    const feint_status gathered =
        world_gather_text(self->inner, mine, (int64_t)strlen(mine), &reasons, &stride);
    const char *reason = reasons + failed_rank * stride;
    bool is_shared = true;
    for (int32_t rank = 0; rank < self->world.ranks; rank++)
        is_shared = is_shared && strcmp(reasons + rank * stride, reason) == 0;
    if (gathered == FEINT_OK && is_shared)
        error_set("%s", reason);
    else if (gathered == FEINT_OK)
        error_set("rank %d: %s", failed_rank, reason);
    free(reasons);
    return gathered == FEINT_OK ? status : gathered;
}

static feint_status exchange_statuses(const agreement *self, const rank_status *mine)
{
    const rank_status *all = self->statuses;
    FEINT_TRY(self->inner->gather(self->inner, mine, sizeof *mine, self->statuses));
    int32_t failed_rank = -1;
    bool in_step = true;
    for (int32_t rank = 0; rank < self->world.ranks; rank++) {
        /* A failure while stopping matters more than the stop. */
        if (all[rank].status != FEINT_OK &&
            (failed_rank < 0 || all[failed_rank].status == STATUS_STOPPED))
            failed_rank = rank;
        in_step = in_step && all[rank].bytes == mine->bytes;
    }
    if (failed_rank >= 0)
        return adopt_failure(self, failed_rank);
    return in_step ? FEINT_OK
                   : fail(FEINT_FAILED, "the ranks are out of step; a plugin must make the same "
                                        "global sums on each, even for a batch without examples");
}

static feint_status gather(const feint_world *world, const void *mine, int64_t bytes, void *all)
{
    agreement *self = (agreement *)world;
    if (self->status != FEINT_OK)
        return fail(self->status, "%s", self->reason);
    rank_status sent = {.bytes = bytes};
    const bool fits = bytes <= (int64_t)sizeof sent.payload;
    memcpy(sent.payload, mine, fits ? (size_t)bytes : 0);
    FEINT_TRY(keep_failure(self, exchange_statuses(self, &sent)));
    if (!fits)
        return keep_failure(self, self->inner->gather(self->inner, mine, bytes, all));
    for (int32_t rank = 0; rank < world->ranks; rank++)
        memcpy((char *)all + rank * bytes, self->statuses[rank].payload, (size_t)bytes);
    return FEINT_OK;
}

void agreement_begin(agreement *begun, const feint_world *inner)
{
    *begun = (agreement){
        .world = *inner, .inner = inner, .statuses = allocate(inner->ranks, sizeof(rank_status))};
    begun->world.gather = gather;
}

/* Sends this rank's final status. A failure has a timeout, since the other ranks may be blocked in
 * a sum on their devices. A stop needs none: they are only saving. */
static feint_status exchange_final_status(const agreement *self, feint_status mine)
{
    char *message = text_format("rank %d: %s\n", self->world.rank, error_message());
    if (mine != FEINT_OK && mine != STATUS_STOPPED)
        exit_after(TIMEOUT_SECONDS, message);
    const feint_status status =
        exchange_statuses(self, &(rank_status){.status = mine, .bytes = FINISHED});
    exit_after(0, NULL);
    free(message);
    return status;
}

feint_status agreement_end(agreement *ending, feint_status mine)
{
    feint_status status = mine;
    if (ending->status != FEINT_OK)
        status = fail(ending->status, "%s", ending->reason);
    else if (ending->world.ranks > 1)
        status = exchange_final_status(ending, mine);
    free(ending->statuses);
    free(ending->reason);
    return status;
}
