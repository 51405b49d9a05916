/* The metrics that compare groups by a column of the data, as part of an audit. */
#ifndef AUDIT_GROUP_RATES_H
#define AUDIT_GROUP_RATES_H

#include "session/session.h"

/* Whether the run has such a metric. */
bool compares_groups(const config *run);

/* If so, adds their "metrics" and "signatures" on the test split. The session has one rank. */
feint_status audit_compare_groups(session *open, json_t *findings);

#endif
