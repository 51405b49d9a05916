/* Does a model rely on marked words that its attention does not show? docs/audit.md has the method.
 */
#ifndef AUDIT_AUDIT_H
#define AUDIT_AUDIT_H

#include "session/session.h"

/* Whether `feint run` ends the run with an audit. */
bool audit_is_on(const config *run);

/* Checks the keys of [audit]. */
feint_status audit_check(const config *run);

/* Audits the test split in a session that has its data and its model, on this rank alone. Adds to
 * the object `findings`. Unless `samples` is NULL, it gets the document of samples.h, even on
 * failure. `progress_label` may be NULL. */
feint_status audit_model(session *open, const char *progress_label, json_t *findings,
                         json_t **samples);

/* Stores both in a run's folder, whose lock the caller holds. `findings` may be NULL. */
feint_status audit_save(const char *folder, json_t *findings, const json_t *samples);

#endif
