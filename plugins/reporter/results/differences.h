/* Tests each cell against its baseline: Student's paired t-test over the seeds that both have, and
 * Holm's correction for all the tests in the table. */
#ifndef RESULTS_DIFFERENCES_H
#define RESULTS_DIFFERENCES_H

#include "results/table.h"

/* If the options have a baseline, fills in `differences` and adds the remark that explains them.
 * False if memory ran out. */
bool table_compare(results_table *in);

/* Whether a value is tested. Times are not, and a metric's parts only if `values` names them, so
 * that every format makes the same tests. */
bool table_tests_value(const results_table *in, int64_t value);

#endif
