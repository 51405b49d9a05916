/* The examples of a split, in groups by the value of one column. */
#ifndef DATA_GROUPS_H
#define DATA_GROUPS_H

#include "data/dataset.h"
#include "plugins/stage.h"

/* Starts zeroed. */
typedef struct example_groups {
    names values;      /* sorted */
    int32_t *group_of; /* for each example: its place in `values`, or -1 if its cell is empty */
} example_groups;

/* Refuses a column that no split has, and more than FEINT_MOST_GROUPS values. Warns of empty cells,
 * and of values that differ only in case, spaces or a final full stop. Free `found` either way. */
feint_status groups_find(const dataset *data, int32_t split, const char *column,
                         stage_context *context, example_groups *found);

void groups_free(example_groups *freed);

#endif
