#include "schedule/crew.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "ranks/board.h"

void crew_signal(const crew *working, int number)
{
    for (int64_t i = 0; i < working->living.count; i++)
        kill(working->living.items[i].process, number);
}

/* Ranks agree on their status before they end, unless one dies. So the first failure is the cause,
 * and nothing that matters is left for the others to do. */
static void note(crew *working, feint_status status)
{
    if (status == FEINT_OK || working->status != FEINT_OK)
        return;
    working->status = status;
    working->reason = text_copy(error_message());
    crew_signal(working, SIGKILL);
}

static void reap(crew *working, int how)
{
    for (int64_t i = working->living.count - 1; i >= 0; i--) {
        worker each = working->living.items[i];
        int wait_status;
        if (waitpid(each.process, &wait_status, how) > 0) {
            working->living.items[i] = working->living.items[--working->living.count];
            note(working, worker_finish(&each, wait_status));
        }
    }
}

feint_status crew_start(const assignment *task, int32_t width, int lock, crew *started)
{
    *started = (crew){0};
    post place = {.ranks = width, .lock = lock, .board = -1};
    if (width > 1)
        FEINT_TRY(board_make(width, &place.board));
    for (; place.rank < width && started->status == FEINT_OK; place.rank++) {
        worker next;
        note(started, worker_start(task, place, &next));
        if (started->status == FEINT_OK)
            LIST_PUSH(started->living, next);
    }
    if (width > 1)
        close(place.board);
    if (started->status == FEINT_OK)
        return FEINT_OK;
    reap(started, 0);
    return crew_finish(started);
}

bool crew_has_ended(crew *working)
{
    reap(working, WNOHANG);
    return working->living.count == 0;
}

feint_status crew_finish(crew *ended)
{
    const feint_status status = ended->status;
    if (status != FEINT_OK)
        error_set("%s", ended->reason);
    free(ended->reason);
    free(ended->living.items);
    *ended = (crew){0};
    return status;
}
