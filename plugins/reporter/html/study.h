/* A sweep as the page compares it. The axes that change a penalty's lambda name the conditions;
 * the other axes divide them into groups; seeds are averaged. */
#ifndef HTML_STUDY_H
#define HTML_STUDY_H

#include <jansson.h>

#include "results/figures.h"

/* The reporter's instance. */
typedef struct page_options {
    table_options table;
    const char *accuracy;
    const char *attention;
    int32_t figures;
} page_options;

typedef struct saved_run {
    const feint_run *run;
    json_t *audit; /* either may be NULL */
    json_t *log;
} saved_run;

typedef struct condition condition;
struct condition {
    const table_cell *cell;
    const saved_run *runs;    /* [cell->planned], at least one */
    int64_t column;           /* its place in `study.names`, which is the same in every group */
    double lambda;            /* summed over the penalties */
    const condition *weaker;  /* the same but for the next smaller lambda; may be NULL */
    const feint_run *sampled; /* the first seed that has samples, and its array; or NULL */
    json_t *samples;
};

typedef struct group {
    char *name; /* empty if no axis divides the sweep */
    const condition *conditions;
    int64_t count;
} group;

typedef struct study {
    const page_options *options;
    const feint_report *report;
    results_table results;      /* as the user arranged it */
    results_table by_condition; /* a row for each group, a column for each name, and every value */
    int64_t accuracy, attention, uniform_attention; /* places in `by_condition.values`, or -1 */

    char **names; /* [by_condition.columns.count] */
    group *groups;
    int64_t group_count;
    condition *conditions; /* group by group */
    int64_t condition_count;
    saved_run *runs; /* [report->run_count], condition by condition */
    table_options by_condition_options;
} study;

/* Call `study_free` even after a failure. */
feint_status study_build(const page_options *options, const feint_report *report, study *built);
void study_free(study *freed);

/* One of `by_condition`'s values over a condition's seeds; NaN if `value` is -1. */
table_figure study_average(const study *in, const condition *folded, int64_t value);

/* Whether any run has a penalty with a lambda above 0. */
bool study_is_penalised(const study *in);

/* The same but for the least lambda; perhaps the condition itself. */
const condition *baseline_of(const condition *shown);

/* "" if the run has no such "section.key". */
const char *setting_of(const feint_run *run, const char *key);

/* "" unless the sweep has several. */
const char *seed_of(const feint_run *run);

#endif
