/* samples.json: a few test examples with the attention and the explainers' scores on their words,
 * for a page to show side by side. docs/audit-files.md lists the fields. */
#ifndef AUDIT_SAMPLES_H
#define AUDIT_SAMPLES_H

#include "audit/explainers.h"
#include "audit/runner.h"
#include "session/session.h"

/* The session has its data and its model, which `with` runs. `source` is that data before the
 * transforms, or NULL to load it. `explainers` may be NULL. */
feint_status samples_make(session *open, runner *with, const dataset *source,
                          explainer_set *explainers, json_t **document);

#endif
