/* Several metrics, fed the same outcomes. */
#ifndef EVALUATE_SCORER_H
#define EVALUATE_SCORER_H

#include <feint/collective.h>
#include <feint/metric.h>

#include "pipeline/config.h"

typedef struct scored_metric {
    stage *stage;
    const feint_metric *table;
    const char *label;
    int64_t first; /* of its statistics */
} scored_metric;

/* Starts zeroed. */
typedef struct scorer {
    LIST(scored_metric) metrics;
    LIST(double) statistics;
    uint32_t needs; /* of all its metrics */
} scorer;

/* Takes over an open metric. The label outlives the scorer. */
void scorer_adopt(scorer *into, stage *instance, const char *label, int64_t classes);

/* The same for a [metric.LABEL] section. */
feint_status scorer_open(scorer *into, const section *from, stage_context *context,
                         int64_t classes);

void scorer_clear(scorer *totals);
feint_status scorer_add(scorer *totals, const feint_outcome *outcome);

/* Sums over the ranks, and adds to two objects: values by key, and signatures by label, unless
 * that object is NULL. */
feint_status scorer_finish(scorer *totals, const feint_world *world, json_t *values,
                           json_t *signatures);

void scorer_free(scorer *totals);

/* The values without their parts, for a line of progress: " accuracy 99.5, loss 0.012". */
const char *main_values_text(json_t *values, pool *memory);

/* The [metric.LABEL] section that gives the key "label" or "label/part"; else NULL. */
const section *metric_of_key(const config *run, const char *key);

#endif
