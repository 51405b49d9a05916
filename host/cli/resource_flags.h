/* --jobs, --gpus and --ranks. */
#ifndef CLI_RESOURCE_FLAGS_H
#define CLI_RESOURCE_FLAGS_H

#include "cli/command.h"
#include "schedule/tasks.h"
#include "session/ad_hoc.h"

#define SHARING_HELP                                                                               \
    "By default it is one process. --ranks, mpirun or srun share a model's work among several, "   \
    "with\n"                                                                                       \
    "the same results. --gpus starts as many as there are GPUs."

feint_status read_resource_flags(const invocation *given, resources *asked);

/* For the commands that run saved or named models: the same, and what those flags imply goes into
 * `settings`. Several ranks need a --data that each can read. */
feint_status read_task_flags(const invocation *given, resources *asked, setting_list *settings);

#endif
