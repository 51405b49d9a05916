/* The host's side of <feint/reporter.h>. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "pipeline/config.h"

/* Lets the reporters of `run` refuse axes and metric labels that the sweep lacks. Both lists end in
 * NULL. */
feint_status check_reporters(const config *run, const char *const *axes,
                             const char *const *metrics);

/* Runs the reporters of `run` on what a sweep's results.json holds. */
feint_status run_reporters(const config *run, const char *folder, const json_t *results);

#endif
