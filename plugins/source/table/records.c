#include "records.h"

#include <stdlib.h>
#include <string.h>

#include "support/compose.h"
#include "support/grow.h"
#include "support/letters.h"

void records_add_cell(records *to, int32_t column, const char *text)
{
    record_cell cell = {.start = to->text.length, .column = column, .is_nested = !text};
    const char *written = text ? text : "";
    const int64_t length = (int64_t)strlen(written);
    char *copy = strdup(written);
    const char *trimmed = copy ? trim(copy) : "";
    const int64_t kept = (int64_t)strlen(trimmed);
    const bool was_uncomposed = compose_text(&to->text, trimmed, kept);
    if (!was_uncomposed && kept < length)
        buffer_add(&to->text, trimmed, kept);
    cell.was_changed = was_uncomposed || kept < length;
    buffer_add(&to->text, "", cell.was_changed);
    buffer_add(&to->text, written, length + 1);
    to->text.failed |= !copy;
    free(copy);
    if (to->text.failed || !grow(to->cells, to->cell_capacity, to->cell_count + 1))
        to->text.failed = true;
    else
        to->cells[to->cell_count++] = cell;
}

void records_end_row(records *to, int64_t line, int32_t width)
{
    const record row = {to->first_open_cell, line, (int32_t)(to->cell_count - to->first_open_cell),
                        width};
    to->first_open_cell = to->cell_count;
    if (row.cell_count == 0)
        return;
    if (grow(to->rows, to->row_capacity, to->row_count + 1))
        to->rows[to->row_count++] = row;
    else
        to->text.failed = true;
}

const char *cell_as_written(const records *in, const record_cell *cell)
{
    const char *composed = cell_text(in, cell);
    return cell->was_changed ? composed + strlen(composed) + 1 : composed;
}

const record_cell *records_find(const records *in, int64_t row, int32_t column)
{
    const record_cell *cells = row_cells(in, row);
    for (int32_t i = 0; i < in->rows[row].cell_count; i++)
        if (cells[i].column == column)
            return &cells[i];
    return NULL;
}

const char *records_text(const records *in, int64_t row, int32_t column)
{
    const record_cell *cell = records_find(in, row, column);
    return cell ? cell_text(in, cell) : "";
}

int32_t filled_width(const records *in, int64_t row)
{
    return row_cells(in, row)[in->rows[row].cell_count - 1].column + 1;
}

bool rows_equal(const records *in, int64_t first, int64_t second)
{
    if (in->rows[first].cell_count != in->rows[second].cell_count)
        return false;
    const record_cell *a = row_cells(in, first), *b = row_cells(in, second);
    for (int32_t i = 0; i < in->rows[first].cell_count; i++)
        if (a[i].column != b[i].column || strcmp(cell_text(in, &a[i]), cell_text(in, &b[i])) != 0)
            return false;
    return true;
}

void records_free(records *freed)
{
    buffer_free(&freed->text);
    free(freed->cells);
    free(freed->rows);
    *freed = (records){0};
}
