/* Audits of finished runs, which are stored in their folders. */
#ifndef AUDIT_SAVED_RUNS_H
#define AUDIT_SAVED_RUNS_H

#include "session/session.h"

/* Audits the run in a folder, and adds to `findings`, whose "dir" names it in progress. `changes`
 * are "section.key=value" and end in NULL. `*is_stored` says whether the folder has the audit. */
feint_status audit_saved_run(const char *folder, const char *const *changes, placement where,
                             json_t *findings, bool *is_stored);

#endif
