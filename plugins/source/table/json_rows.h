/* JSON Lines, or one JSON array of objects, through Jansson. */
#ifndef TABLE_JSON_ROWS_H
#define TABLE_JSON_ROWS_H

#include "records.h"
#include "support/lines.h"

bool looks_like_json(const lines *file);

/* Fills empty records with a row for each object, below a header of all their keys. */
feint_status json_rows_read(records *into, lines *file);

#endif
