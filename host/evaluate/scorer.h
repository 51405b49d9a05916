/* Several metrics, fed the same outcomes. */
#ifndef EVALUATE_SCORER_H
#define EVALUATE_SCORER_H

#include <feint/collective.h>
#include <feint/metric.h>

#include "data/groups.h"
#include "pipeline/config.h"

typedef struct scored_metric {
    stage *stage;
    const feint_metric *table;
    const char *label;
    int64_t first, count;      /* of its statistics */
    int32_t examples;          /* EXAMPLES_...; unless it is all, one more statistic counts them */
    example_groups groups;     /* of the split that it is prepared for, if it has a column */
    feint_metric_names *names; /* what it was told; NULL until then */
} scored_metric;

/* Starts zeroed. */
typedef struct scorer {
    LIST(scored_metric) metrics;
    LIST(double) statistics;
    uint32_t needs;      /* of all its metrics */
    const dataset *data; /* with the split that it is prepared for; may be NULL */
    int32_t split;
} scorer;

/* Takes over an open metric. The label outlives the scorer. */
void scorer_adopt(scorer *into, stage *instance, const char *label, int64_t classes);

/* The same for a [metric.LABEL] section, which may limit the examples. */
feint_status scorer_open(scorer *into, const section *from, stage_context *context,
                         int64_t classes);

/* Tells the metrics of the classes and of a split's groups, and clears the totals. `data` is NULL
 * for bare texts. It and the classes outlive the scoring. */
feint_status scorer_prepare(scorer *totals, const dataset *data, int32_t split,
                            const char *const *classes, int64_t class_count);

/* Refuses, before any training, a run whose metrics could not group its test split. */
feint_status scorer_check_columns(const config *run, const dataset *data);

/* Refuses a metric that cannot score this FEINT_HEAD_... */
feint_status metric_check_head(const plugin *metric, const char *label, int32_t head);

void scorer_clear(scorer *totals);

/* Adds an outcome that belongs to no data set. */
feint_status scorer_add(scorer *totals, const feint_outcome *outcome);

/* Adds that of the example at `place` in the prepared split. */
feint_status scorer_add_example(scorer *totals, const feint_outcome *outcome, int64_t place,
                                bool is_unlabelled);

/* Sums over the ranks, and adds to two objects: values by key, and signatures by label, unless
 * that object is NULL. */
feint_status scorer_finish(scorer *totals, const feint_world *world, json_t *values,
                           json_t *signatures);

void scorer_free(scorer *totals);

/* The column by which an open metric groups examples, or NULL. */
const char *metric_group_column(stage *metric);

/* The values without their parts, for a line of progress: " accuracy 99.5, loss 0.012". */
const char *main_values_text(json_t *values, pool *memory);

/* The [metric.LABEL] section that gives the key "label" or "label/part"; else NULL. */
const section *metric_of_key(const config *run, const char *key);

#endif
