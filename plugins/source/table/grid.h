/* The rows of a table, whatever its format. Only cells that hold something take room. */
#ifndef TABLE_GRID_H
#define TABLE_GRID_H

#include "support/buffer.h"

enum { MOST_COLUMNS = 16384, MOST_FIELD_BYTES = 16 << 20 };

typedef struct grid_cell {
    int64_t start; /* in the grid's `text` */
    int32_t column;
    bool is_nested; /* a JSON array or object, which has no text */
} grid_cell;

typedef struct grid_row {
    int64_t first_cell;
    int64_t line;
    int32_t cell_count;
    int32_t width; /* how many fields it had, the empty ones too; 0 for a JSON object */
} grid_row;

/* Starts zeroed. Once memory has run out, `text.failed` is set and additions do nothing. */
typedef struct grid {
    buffer text;
    grid_cell *cells;
    grid_row *rows;
    int64_t cell_count, cell_capacity, row_count, row_capacity;
    int64_t first_open_cell; /* of the row being added */
} grid;

/* Adds to the open row. NULL adds a nested cell. */
void grid_add_cell(grid *to, int32_t column, const char *text);

/* Closes the open row, or drops it if it has no cells. */
void grid_end_row(grid *to, int64_t line, int32_t width);

static inline const grid_cell *row_cells(const grid *in, int64_t row)
{
    return in->cells + in->rows[row].first_cell;
}

static inline const char *cell_text(const grid *in, const grid_cell *cell)
{
    return in->text.bytes + cell->start;
}

/* The cell, or NULL if it takes no room. */
const grid_cell *grid_find(const grid *in, int64_t row, int32_t column);

/* The cell's text, or "". */
const char *grid_text(const grid *in, int64_t row, int32_t column);

/* One more than the column of a delimited row's last cell. */
int32_t row_reach(const grid *in, int64_t row);

/* Whether two rows have the same text in the same columns. */
bool rows_equal(const grid *in, int64_t first, int64_t second);

void grid_free(grid *freed);

#endif
