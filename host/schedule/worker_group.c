#include "schedule/worker_group.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/machine.h"
#include "ranks/shared_memory.h"

void worker_group_signal(const worker_group *group, int number)
{
    for (int64_t i = 0; i < group->running.count; i++)
        kill(group->running.items[i].process, number);
}

/* Keeps the first failure and kills the other workers. That loses nothing: ranks save and agree on
 * their status before any of them exits, unless one has crashed. */
static void record_status(worker_group *group, feint_status status)
{
    if (status == FEINT_OK || group->status != FEINT_OK)
        return;
    group->status = status;
    group->reason = text_copy(error_message());
    worker_group_signal(group, SIGKILL);
}

static void reap(worker_group *group, int wait_flags)
{
    for (int64_t i = group->running.count - 1; i >= 0; i--) {
        worker each = group->running.items[i];
        int wait_status;
        if (waitpid(each.process, &wait_status, wait_flags) > 0) {
            group->running.items[i] = group->running.items[--group->running.count];
            record_status(group, worker_finish(&each, wait_status));
        }
    }
}

/* Without a `body`, the context is a run_task. */
static feint_status start_all(worker_body *body, const void *context, int32_t rank_count, int lock,
                              worker_group *started)
{
    *started = (worker_group){0};
    worker_args args = {.ranks = rank_count, .lock = lock, .shared_memory = -1};
    if (rank_count > 1) {
        drop_thread_binding();
        FEINT_TRY(shared_memory_create(rank_count, &args.shared_memory));
    }
    for (; args.rank < rank_count && started->status == FEINT_OK; args.rank++) {
        worker next;
        record_status(started, body ? worker_fork(body, context, args, &next)
                                    : worker_start(context, args, &next));
        if (started->status == FEINT_OK)
            LIST_PUSH(started->running, next);
    }
    if (rank_count > 1)
        close(args.shared_memory);
    if (started->status == FEINT_OK)
        return FEINT_OK;
    reap(started, 0);
    return worker_group_finish(started);
}

feint_status worker_group_start(const run_task *task, int32_t rank_count, int lock,
                                worker_group *started)
{
    return start_all(NULL, task, rank_count, lock, started);
}

feint_status worker_group_fork(worker_body *body, const void *context, int32_t rank_count,
                               worker_group *started)
{
    return start_all(body, context, rank_count, -1, started);
}

bool worker_group_has_ended(worker_group *group)
{
    reap(group, WNOHANG);
    return group->running.count == 0;
}

feint_status worker_group_finish(worker_group *ended)
{
    const feint_status status = ended->status;
    if (status != FEINT_OK)
        error_set("%s", ended->reason);
    free(ended->reason);
    free(ended->running.items);
    *ended = (worker_group){0};
    return status;
}
