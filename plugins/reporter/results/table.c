#include "results/table.h"

#include <stdlib.h>
#include <string.h>

void table_free(results_table *freed)
{
    text_set_free(&freed->rows.axes);
    text_set_free(&freed->columns.axes);
    text_set_free(&freed->values);
    text_set_free(&freed->notes);
    text_set_free(&freed->remarks);
    free(freed->rows.points);
    free(freed->columns.points);
    free(freed->cells);
    free(freed->runs_by_cell);
    *freed = (results_table){0};
}

const table_cell *table_cell_at(const results_table *in, int64_t row, int64_t column)
{
    return &in->cells[row * in->columns.count + column];
}

const char *table_point(const table_side *side, int64_t index, int64_t axis)
{
    return side->points[index * side->axes.count + axis];
}

int64_t table_shared_axes(const table_side *side, int64_t index)
{
    int64_t axis = 0;
    while (index > 0 && axis < side->axes.count &&
           strcmp(table_point(side, index, axis), table_point(side, index - 1, axis)) == 0)
        axis++;
    return axis;
}
