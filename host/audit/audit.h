/* Does a model rely on an attribute or on the marked words, and do its explanations show it?
 * docs/audit-method.md has the method. */
#ifndef AUDIT_AUDIT_H
#define AUDIT_AUDIT_H

#include "session/session.h"
#include "support/buffer.h"

#define CHANGES_FILE "changes.csv"

/* Changes with the rule, so that `feint run` does not show a verdict of the old one. */
#define AUDIT_REVISION "2"

/* What a folder keeps besides the findings. Starts zeroed. */
typedef struct audit_files {
    json_t *samples; /* the document of samples.h */
    buffer changes;  /* the rows of CHANGES_FILE, with their header; empty without attributes */
} audit_files;

/* Whether `feint run` ends the run with an audit. */
bool audit_is_on(const config *run);

/* Checks the keys of [audit]. */
feint_status audit_check(const config *run);

/* Refuses data that gives an audit nothing to do. */
feint_status audit_check_data(const config *run, const dataset *data);

/* Audits the test split in a session that has its data and its model, on this rank alone. Adds to
 * the object `findings`. `files` and `progress_label` may be NULL. */
feint_status audit_model(session *open, const char *progress_label, json_t *findings,
                         audit_files *files);

/* Stores them in a folder, whose lock the caller holds. `findings` may be NULL. */
feint_status audit_save(const char *folder, json_t *findings, const audit_files *files);

void audit_files_free(audit_files *freed);

#endif
