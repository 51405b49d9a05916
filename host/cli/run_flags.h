/* The flags by which `feint eval` and `feint explain` choose a part of a finished run. */
#ifndef CLI_RUN_FLAGS_H
#define CLI_RUN_FLAGS_H

#include "cli/command.h"

/* --split, by default the test split; and --epoch, by default 0. */
feint_status read_run_flags(const invocation *given, int32_t *split, int64_t *epoch);

#endif
