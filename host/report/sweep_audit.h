/* The audits of a sweep's finished runs, or of one run. */
#ifndef REPORT_SWEEP_AUDIT_H
#define REPORT_SWEEP_AUDIT_H

#include "schedule/tasks.h"

typedef struct sweep_audit {
    const char *path;                                   /* a sweep's folder, or a run's */
    const char *const *changes;                         /* "section.key=value"; ends in NULL */
    void (*show)(const json_t *findings, size_t index); /* as each audit ends; may be NULL */
} sweep_audit;

/* Appends each run's findings to `audits`, and brings the sweep's results up to date. `skipped` is
 * as for `find_saved_runs`. */
feint_status audit_sweep(const sweep_audit *asked, resources given, json_t *audits,
                         size_t *skipped);

#endif
