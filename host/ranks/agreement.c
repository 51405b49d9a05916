#include "ranks/agreement.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "plugins/crash.h"
#include "ranks/ranks.h"

enum { SECONDS_TO_BE_HEARD = 5, FINISHED = -1 };

typedef struct notice {
    int64_t status;
    int64_t bytes;    /* of the gather that the rank is in, or FINISHED */
    char payload[48]; /* those bytes if they fit, as votes do */
} notice;

static feint_status conclude(agreement *team, feint_status status)
{
    if (status != FEINT_OK) {
        team->status = status;
        team->reason = text_copy(error_message());
    }
    return status;
}

/* Takes over the reason of `culprit`, and names that rank unless all have the same. */
static feint_status adopt_failure(const agreement *team, int32_t culprit)
{
    const feint_status status = (feint_status)team->notices[culprit].status;
    const char *mine = team->notices[team->world.rank].status == FEINT_OK ? "" : error_message();
    char *reasons;
    int64_t stride;
    const feint_status told =
        world_gather_text(team->channel, mine, (int64_t)strlen(mine), &reasons, &stride);
    const char *reason = reasons + culprit * stride;
    bool is_shared = true;
    for (int32_t rank = 0; rank < team->world.ranks; rank++)
        is_shared = is_shared && strcmp(reasons + rank * stride, reason) == 0;
    if (told == FEINT_OK && is_shared)
        error_set("%s", reason);
    else if (told == FEINT_OK)
        error_set("rank %d: %s", culprit, reason);
    free(reasons);
    return told == FEINT_OK ? status : told;
}

static feint_status compare_notices(const agreement *team, const notice *mine)
{
    const notice *all = team->notices;
    FEINT_TRY(team->channel->gather(team->channel, mine, sizeof *mine, team->notices));
    int32_t culprit = -1;
    bool in_step = true;
    for (int32_t rank = 0; rank < team->world.ranks; rank++) {
        /* A failure while stopping matters more than the stop. */
        if (all[rank].status != FEINT_OK && (culprit < 0 || all[culprit].status == STATUS_STOPPED))
            culprit = rank;
        in_step = in_step && all[rank].bytes == mine->bytes;
    }
    if (culprit >= 0)
        return adopt_failure(team, culprit);
    return in_step ? FEINT_OK
                   : fail(FEINT_FAILED, "the ranks are out of step; a plugin must make the same "
                                        "global sums on each, even for a batch without examples");
}

static feint_status gather(const feint_world *world, const void *mine, int64_t bytes, void *all)
{
    agreement *team = (agreement *)world;
    if (team->status != FEINT_OK)
        return fail(team->status, "%s", team->reason);
    notice sent = {.bytes = bytes};
    const bool fits = bytes <= (int64_t)sizeof sent.payload;
    memcpy(sent.payload, mine, fits ? (size_t)bytes : 0);
    FEINT_TRY(conclude(team, compare_notices(team, &sent)));
    if (!fits)
        return conclude(team, team->channel->gather(team->channel, mine, bytes, all));
    for (int32_t rank = 0; rank < world->ranks; rank++)
        memcpy((char *)all + rank * bytes, team->notices[rank].payload, (size_t)bytes);
    return FEINT_OK;
}

void agreement_begin(agreement *begun, const feint_world *channel)
{
    *begun = (agreement){
        .world = *channel, .channel = channel, .notices = allocate(channel->ranks, sizeof(notice))};
    begun->world.gather = gather;
}

/* The others may be waiting in a sum on their devices, where no notice reaches them. After a stop,
 * though, they are only saving. */
static feint_status announce(const agreement *team, feint_status mine)
{
    char *last_words = text_format("rank %d: %s\n", team->world.rank, error_message());
    if (mine != FEINT_OK && mine != STATUS_STOPPED)
        give_up_after(SECONDS_TO_BE_HEARD, last_words);
    const feint_status status = compare_notices(team, &(notice){.status = mine, .bytes = FINISHED});
    give_up_after(0, NULL);
    free(last_words);
    return status;
}

feint_status agreement_end(agreement *ending, feint_status mine)
{
    feint_status status = mine;
    if (ending->status != FEINT_OK)
        status = fail(ending->status, "%s", ending->reason);
    else if (ending->world.ranks > 1)
        status = announce(ending, mine);
    free(ending->notices);
    free(ending->reason);
    return status;
}
