/* A table's footnotes and remarks: failed runs, missing values, incomplete tests and the metrics'
 * signatures. */
#ifndef RESULTS_NOTES_H
#define RESULTS_NOTES_H

#include "results/table.h"

/* Fills in the notes and remarks. False if memory ran out. */
bool table_annotate(results_table *in);

#endif
