#include "ranks/agreement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "ranks/ranks.h"

enum { FINISHED = -1 };

#define INNER_HAS(self, slot) (FEINT_HAS(feint_world, (self)->inner, slot) && (self)->inner->slot)

typedef struct rank_status {
    feint_status status;
    int32_t follows;  /* its failure may only follow from another rank's */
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
    const feint_status status = self->statuses[failed_rank].status;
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

/* How well a rank's status explains why the run ends. */
static int relevance(const rank_status *of)
{
    if (of->status == FEINT_OK)
        return 0;
    return of->status == STATUS_STOPPED ? 1 : of->follows ? 2 : 3;
}

static feint_status exchange_statuses(const agreement *self, const rank_status *mine)
{
    const rank_status *all = self->statuses;
    FEINT_TRY(self->inner->gather(self->inner, mine, sizeof *mine, self->statuses));
    int32_t failed_rank = 0;
    bool in_step = true;
    for (int32_t rank = 0; rank < self->world.ranks; rank++) {
        if (relevance(&all[rank]) > relevance(&all[failed_rank]))
            failed_rank = rank;
        in_step = in_step && all[rank].bytes == mine->bytes;
    }
    if (all[failed_rank].status != FEINT_OK)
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

/* Once a gather has brought a failure, all ranks know of it. */
static void announce_failure(const feint_world *world, int32_t is_cause)
{
    agreement *self = (agreement *)world;
    if (self->has_announced || self->status != FEINT_OK)
        return;
    self->has_announced = true;
    self->is_cause = is_cause;
    if (INNER_HAS(self, announce_failure))
        self->inner->announce_failure(self->inner, is_cause);
}

static int32_t has_failed(const feint_world *world)
{
    const agreement *self = (const agreement *)world;
    return INNER_HAS(self, has_failed) && self->inner->has_failed(self->inner);
}

static void set_deadline(const feint_world *world, double seconds, const char *reason)
{
    agreement *self = (agreement *)world;
    if (isinf(seconds))
        exit_timer_cancel(&self->deadline);
    else
        exit_timer_set(&self->deadline, seconds, reason);
}

void agreement_begin(agreement *begun, const feint_world *inner)
{
    *begun = (agreement){.world = {.size = sizeof(feint_world),
                                   .rank = inner->rank,
                                   .ranks = inner->ranks,
                                   .local_rank = inner->local_rank,
                                   .local_ranks = inner->local_ranks,
                                   .gather = gather,
                                   .announce_failure = announce_failure,
                                   .has_failed = has_failed,
                                   .set_deadline = set_deadline},
                         .inner = inner,
                         .statuses = allocate(inner->ranks, sizeof(rank_status))};
}

/* Sends this rank's final status. A failure has a timeout, since the other ranks may be stuck. A
 * stop needs none: they are only saving. */
static feint_status exchange_final_status(const agreement *self, feint_status mine)
{
    exit_timer timer = {0};
    char *reason = text_format("rank %d: %s", self->world.rank, error_message());
    if (is_run_failure(mine))
        exit_timer_set(&timer, SECONDS_AFTER_FAILURE, reason);
    const rank_status sent = {
        .status = mine, .follows = self->has_announced && !self->is_cause, .bytes = FINISHED};
    const feint_status status = exchange_statuses(self, &sent);
    exit_timer_cancel(&timer);
    free(reason);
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
    return ending->status = status;
}
