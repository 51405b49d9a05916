/* The probe of <feint/explainer.h>, through which explainers and audit tests run experiments. */
#ifndef AUDIT_PROBE_H
#define AUDIT_PROBE_H

#include <jansson.h>
#include <stdbool.h>

#include "audit/cases.h"
#include "support/average.h"

/* What an explainer says besides its scores. Starts zeroed. */
typedef struct explainer_stats {
    names figures;
    LIST(average) averages; /* of those */
    json_t *latest;         /* each figure's values, in order, from its latest call; may be NULL */
    char *signature;
} explainer_stats;

/* Adds "notes" and any "signature" to an object. */
void explainer_stats_write(const explainer_stats *stats, json_t *to);
void explainer_stats_free(explainer_stats *stats);

typedef struct probe {
    feint_probe table; /* first, so that its slots find the probe */
    const audit_target *target;
    LIST(feint_case *) cases;
    pool memory;            /* lasts as long as these cases */
    explainer_stats *stats; /* of the explainer at work */
    bool lacks_tap;         /* that is why the latest experiment failed */
    feint_status failure;   /* the first of any other kind, which no plugin may pass over */
} probe;

typedef feint_status probe_visitor(void *context, probe *loaded);

/* How many batches a probe's cases may fill. Experiments with few variants of each case need many,
 * to give every rank a batch. */
typedef enum probe_size { PROBE_SMALL = 1, PROBE_LARGE = 16 } probe_size;

/* Calls `visit` with the decisions' cases, in order. `activity` is for progress. STATUS_STOPPED if
 * a signal cuts it short. */
feint_status probe_each(const audit_target *target, const decision_ref *decisions, int64_t count,
                        probe_size size, const char *activity, probe_visitor *visit, void *context);

/* The slot `run`, for the host: `size` need not be set. */
feint_status probe_run(probe *loaded, feint_experiment experiment);

#endif
