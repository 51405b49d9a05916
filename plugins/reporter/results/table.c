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
    free(freed->differences);
    free(freed->runs_by_cell);
    *freed = (results_table){0};
}

const table_cell *table_cell_at(const results_table *in, int64_t row, int64_t column)
{
    return &in->cells[row * in->columns.count + column];
}

const table_difference *table_difference_at(const results_table *in, const table_cell *cell,
                                            int64_t value)
{
    return in->differences ? &in->differences[(cell - in->cells) * in->values.count + value] : NULL;
}

const char *table_point_of(const feint_run *run, const char *axis)
{
    for (const feint_named_text *point = run->axes; point->name; point++)
        if (strcmp(point->name, axis) == 0)
            return point->text;
    return "";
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
