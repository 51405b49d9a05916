/* The host's side of <feint/explainer.h>. The audit's own tests are experiments too. */
#ifndef AUDIT_PROBE_H
#define AUDIT_PROBE_H

#include <stdbool.h>

#include "audit/cases.h"
#include "audit/statistics.h"

/* What an explainer says besides its scores. Starts zeroed. */
typedef struct notebook {
    names figures;
    LIST(average) averages; /* of those */
    char *signature;
} notebook;

void notebook_free(notebook *notes);

typedef struct probe {
    feint_probe table; /* first, so that its slots find the probe */
    const subject *about;
    LIST(audit_case *) cases;
    pool memory;     /* lasts as long as these cases */
    notebook *notes; /* of the explainer at work */
    bool lacks_tap;  /* that is why the latest experiment failed */
} probe;

typedef feint_status probe_visitor(void *context, probe *loaded);

/* Calls `visit` with the questions' cases, in order and a few thousand pieces at a time. `activity`
 * is for progress. STATUS_STOPPED if a signal cuts it short. */
feint_status probe_each(const subject *about, const question *questions, int64_t count,
                        const char *activity, probe_visitor *visit, void *context);

/* The slot `run`, for the host: `size` need not be set. */
feint_status probe_run(probe *loaded, feint_experiment experiment);

#endif
