/* The processes that mpirun or srun has started. All share each run, within their own processes,
 * since a child could not use their connections. Rank 0 schedules, and the others follow. */
#ifndef SCHEDULE_LAUNCH_H
#define SCHEDULE_LAUNCH_H

#include "run/execute.h"

typedef struct launch {
    stage_context context;
    stage *stage; /* NULL if this process is on its own */
    const feint_launcher *launcher;
    placement where;
    int32_t most_local_ranks; /* on any one machine */
    bool lost_contact;        /* a rank no longer answers */
} launch;

/* Joins the others, if a launcher has started several. `*joined` must not move. Call
 * `launch_leave` even on failure. */
feint_status launch_join(launch *joined);

/* Rank 0: has all ranks execute a run, whose settings are `run`. Of `task.where`, only `devices`
 * counts. */
feint_status launch_lead(launch *all, const config *run, run_task task);

/* The other ranks: execute runs until rank 0 leaves. Rank 0 reports their failures. */
feint_status launch_follow(launch *all);

void launch_leave(launch *all);

#endif
