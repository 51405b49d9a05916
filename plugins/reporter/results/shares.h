/* Each explainer's share on the marked words, for each cell of a table, from the runs' audits. */
#ifndef RESULTS_SHARES_H
#define RESULTS_SHARES_H

#include <jansson.h>

#include "results/figures.h"

typedef struct explainer_share {
    double sum;     /* in percent */
    int64_t seeds;  /* that have a share */
    int64_t fooled; /* of those: the ones in which it hides a reliance on some attribute */
} explainer_share;

enum { RUN_RELIES, RUN_UNSETTLED, RUN_CLEARED, RUN_FINDINGS };

typedef struct share_table {
    text_set explainers; /* labels; none if no audit explains anything */
    int64_t cells;
    explainer_share *shares;           /* [explainers, cells] */
    int64_t (*findings)[RUN_FINDINGS]; /* [cells]: seeds */
    int64_t capacity;
} share_table;

/* `audit_of` lends a run's audit until its next call, or gives NULL. False if memory ran out. Free
 * the table even then. */
bool shares_build(const results_table *results,
                  const json_t *(*audit_of)(void *context, const feint_run *run), void *context,
                  share_table *built);
void shares_free(share_table *freed);

const explainer_share *share_at(const share_table *in, int64_t cell, int64_t explainer);

/* NaN without any seed. */
double share_mean(const explainer_share *share);

/* Such as "relies 2/3, cleared 1/3"; nothing if no run of the cell was audited. */
void put_findings(const share_table *from, const results_table *results, int64_t cell, buffer *to);

#endif
