/* The rows of a table, whatever its format. Only cells that hold something take room. */
#ifndef TABLE_RECORDS_H
#define TABLE_RECORDS_H

#include "support/buffer.h"

enum { MOST_COLUMNS = 16384, MOST_FIELD_BYTES = 16 << 20 };

typedef struct record_cell {
    int64_t start; /* in `records.text`, trimmed and composed */
    int32_t column;
    bool is_nested;   /* a JSON array or object, which has no text */
    bool was_changed; /* its own spelling then follows */
} record_cell;

typedef struct record {
    int64_t first_cell;
    int64_t line;
    int32_t cell_count;
    int32_t width; /* how many fields it had, the empty ones too; 0 for a JSON object */
} record;

/* Starts zeroed. Once memory has run out, `text.failed` is set and additions do nothing. */
typedef struct records {
    buffer text;
    record_cell *cells;
    record *rows;
    int64_t cell_count, cell_capacity, row_count, row_capacity;
    int64_t first_open_cell; /* of the row being added */
} records;

/* Adds to the open row. NULL adds a nested cell. */
void records_add_cell(records *to, int32_t column, const char *text);

/* Closes the open row, or drops it if it has no cells. */
void records_end_row(records *to, int64_t line, int32_t width);

static inline const record_cell *row_cells(const records *in, int64_t row)
{
    return in->cells + in->rows[row].first_cell;
}

static inline const char *cell_text(const records *in, const record_cell *cell)
{
    return in->text.bytes + cell->start;
}

/* The cell as it was added, before it was trimmed and composed. */
const char *cell_as_written(const records *in, const record_cell *cell);

/* The cell, or NULL if it takes no room. */
const record_cell *records_find(const records *in, int64_t row, int32_t column);

/* The cell's text, or "". */
const char *records_text(const records *in, int64_t row, int32_t column);

/* One more than the column of a delimited row's last cell. */
int32_t filled_width(const records *in, int64_t row);

/* Whether two rows have the same text in the same columns. */
bool rows_equal(const records *in, int64_t first, int64_t second);

void records_free(records *freed);

#endif
