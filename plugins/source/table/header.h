/* Finds a table's columns by their names, and its header among titles and data. */
#ifndef TABLE_HEADER_H
#define TABLE_HEADER_H

#include "records.h"

enum { TEXT, LABEL, ID, SECOND_TEXT, ROLES };

enum { NO_COLUMN = -1, SEVERAL_COLUMNS = -2, NO_HEADER = -1 };

/* What the user said about the tables. */
typedef struct table_hints {
    const char *columns[ROLES]; /* a name, a number from 1, or NULL */
    int32_t header;             /* a flag; negative if unset */
    const char *encoding;       /* may be NULL */
    const char *pair[2];        /* the text's hint cut at its first comma, or NULL if it has none */
} table_hints;

/* The column of a row that has this name, but for case, spaces and punctuation. */
int32_t named_column(const records *data, int64_t row, const char *name);

/* The column that has the name that the user gave the role, or else one that is usual for it. */
int32_t role_column(const records *data, int64_t row, const table_hints *hints, int role);

/* The row that is the header, or NO_HEADER. The table has rows. */
int64_t find_header(const records *data, const table_hints *hints);

/* How much a sample looks like a table, to choose among delimiters; 0 if not at all. */
int64_t rate_sample(const records *sample, const table_hints *hints, char delimiter);

#endif
