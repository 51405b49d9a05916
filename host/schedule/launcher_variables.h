/* What the environment says of mpirun or srun. */
#ifndef SCHEDULE_LAUNCHER_VARIABLES_H
#define SCHEDULE_LAUNCHER_VARIABLES_H

#include <feint/abi.h>

/* How many ranks a launcher has started, this process among them; else 1. */
int32_t launched_ranks(void);

/* Fails if the launcher gives those ranks no way to find each other. */
feint_status check_launcher(void);

#endif
