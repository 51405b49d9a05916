/* A whole sweep, from its pipeline to its reports. */
#ifndef REPORT_SWEEP_H
#define REPORT_SWEEP_H

#include "schedule/request.h"

/* Plans the sweep, and lets its reporters refuse it. Free the sweep even on failure. */
feint_status check_sweep(const sweep_request *request, planned_sweep *sweep);

/* Checks it, does the runs that are left, and reports. If some runs fail, it reports the others and
 * gives the failure. */
feint_status run_sweep(const sweep_request *request);

/* Rebuilds results.json in a sweep's folder, and runs its reporters again. `changes` are
 * "section.key=value", and end in NULL. */
feint_status report_sweep(const char *folder, const char *const *changes);

#endif
