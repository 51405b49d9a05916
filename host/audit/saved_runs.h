/* Audits of finished runs, which are stored in their folders. */
#ifndef AUDIT_SAVED_RUNS_H
#define AUDIT_SAVED_RUNS_H

#include <feint/abi.h>
#include <jansson.h>

/* Audits the run in a folder, or each run of a sweep, and appends the findings to `audits`.
 * `changes` are "section.key=value" and end in NULL. `skipped` is as for `find_saved_runs`. `show`
 * is called as each audit ends, and may be NULL. */
feint_status audit_saved_runs(const char *path, const char *const *changes, json_t *audits,
                              size_t *skipped, void (*show)(const json_t *findings, size_t index));

#endif
