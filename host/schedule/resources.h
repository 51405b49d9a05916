/* The jobs, GPUs and ranks that the command line asks for, checked against a plan. */
#ifndef SCHEDULE_RESOURCES_H
#define SCHEDULE_RESOURCES_H

#include "schedule/launch.h"
#include "schedule/plan.h"

/* The back end that --gpus implies. One that is named by path may be a stand-in for it. */
#define GPU_BACKEND "cuda"

typedef struct resources {
    int64_t jobs, gpus, ranks; /* 0 where the command line says nothing */
    launch *launch;            /* NULL unless a launcher has started several ranks */
} resources;

/* Whether the run's back end computes elsewhere than in the host's memory. */
bool uses_device(const config *run);

/* Under a launcher: sets `ranks` to its count and `jobs` to 1, and refuses any other. */
feint_status resources_fit_launch(resources *given);

/* Fills in `ranks`, and `gpus` if a run needs any. Refuses what cannot work on any machine. */
feint_status resources_fit(resources *given, const plan *work);

/* Fails unless this machine has the devices for what is left to do. A launcher's ranks find that
 * out as each run starts. */
feint_status resources_check_devices(const resources *given, const plan *work);

/* How many runs go at once. It is counted from all jobs, not from those left, so that a resumed run
 * gets the same threads. */
int64_t resources_count_slots(const resources *given, const plan *work, int32_t cores);

/* Lowers `*slots`, and says so, if the runs that would share a GPU are unlikely to fit in it. */
feint_status resources_fit_device_memory(const resources *given, const plan *work, int64_t *slots);

#endif
