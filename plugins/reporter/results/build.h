/* Sorts a report's runs into rows, columns and cells. */
#ifndef RESULTS_BUILD_H
#define RESULTS_BUILD_H

#include "results/table.h"

/* Unless the options name the values, a table of many cells leaves out the metrics' parts if it is
 * `brief`. Call `table_free` even after a failure. */
feint_status table_build(const table_options *options, const feint_report *report, bool brief,
                         results_table *built);

#endif
