/* Spreads the work of `eval`, `audit` and `explain` over ranks, jobs and GPUs. A task is one
 * model's work, such as the audit of one run of a sweep. */
#ifndef SCHEDULE_TASKS_H
#define SCHEDULE_TASKS_H

#include "schedule/resources.h"

typedef struct task_list {
    json_t *items; /* an object for each task, to which `perform` adds; "dir" may name it */
    const void *context;

    /* Called on each of the task's ranks, maybe in a process of its own. Only what rank 0 adds to
     * `item` is kept. */
    feint_status (*perform)(const void *context, placement where, json_t *item);

    /* Called in the command's own process, in order, as tasks end. May be NULL. */
    void (*show)(const void *context, const json_t *item, size_t index);
} task_list;

/* Stops at the first failure. Under a launcher all ranks call it, and share each task. Otherwise it
 * may fork, so no back end may have started in this process. */
feint_status tasks_run(const task_list *tasks, resources given);

/* Whether this process prints the command's results, as all do but a launcher's further ranks. */
bool prints_results(resources given);

/* Calls `act` on all ranks that a launcher has started, with `given.launch` set, or else on this
 * process alone. A failure on any rank is rank 0's to report. */
feint_status on_all_ranks(feint_status (*act)(const void *context, resources given),
                          const void *context);

#endif
