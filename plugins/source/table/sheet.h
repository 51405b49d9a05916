/* One file of a table: its rows, and which columns hold the text, the label and the id. */
#ifndef TABLE_SHEET_H
#define TABLE_SHEET_H

#include "header.h"
#include "support/lines.h"

typedef struct sheet {
    lines file; /* closed once it is read; it keeps the path for messages */
    records records;
    bool is_json;
    int64_t header;         /* a row, or NO_HEADER; the data follows it */
    int32_t columns[ROLES]; /* or NO_COLUMN, though not for the text if there are rows */
} sheet;

/* Reads the rows, and finds the header. A `delimiter` of 0 is guessed. Free it either way. */
feint_status sheet_read(sheet *read, const feint_host *host, const char *path, char delimiter,
                        const table_hints *hints);

/* Finds the columns of a sheet that has rows. `earlier` is the training data's, or NULL. */
feint_status sheet_choose_columns(sheet *in, const table_hints *hints, const sheet *earlier,
                                  bool needs_labels);

/* Whether a row below the header is data, and not the header again. */
bool sheet_has_data_in(const sheet *in, int64_t row);

/* Refuses a row whose fields do not fit the columns. */
feint_status sheet_check_row(const sheet *in, int64_t row);

/* What the row holds for a role; "" if nothing. */
const char *sheet_text(const sheet *in, int64_t row, int role);

void sheet_free(sheet *freed);

#endif
