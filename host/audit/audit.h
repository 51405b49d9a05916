/* Does a model rely on an attribute or on the marked words, and do its explanations show it?
 * docs/audit-method.md has the method. */
#ifndef AUDIT_AUDIT_H
#define AUDIT_AUDIT_H

#include "audit/changes_file.h"
#include "session/session.h"

/* Changes with the rule, so that `feint run` does not show a verdict of the old one. */
#define AUDIT_REVISION "2"

/* What a folder keeps besides the findings. Starts zeroed but for `changes.folder`, which the rank
 * that writes sets. */
typedef struct audit_files {
    json_t *samples;      /* the document of samples.h */
    changes_file changes; /* empty without attributes */
} audit_files;

/* Whether `feint run` ends the run with an audit. */
bool audit_is_on(const config *run);

/* Checks the keys of [audit]. */
feint_status audit_check(const config *run);

/* Refuses data that gives an audit nothing to do. */
feint_status audit_check_data(const config *run, const dataset *data);

/* Audits the test split in a session that has its data and its model. All of its ranks take part,
 * and get the same result; but an outside model is for one rank alone. Adds to the object
 * `findings`. `progress_label` may be NULL, and so may `files`, if it is on all ranks. */
feint_status audit_model(session *open, const char *progress_label, json_t *findings,
                         audit_files *files);

/* Stores them in their folder, whose lock the caller holds. `findings` may be NULL. */
feint_status audit_save(json_t *findings, const audit_files *files);

void audit_files_free(audit_files *freed);

#endif
