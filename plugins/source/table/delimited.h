/* CSV and its kin, through libcsv. */
#ifndef TABLE_DELIMITED_H
#define TABLE_DELIMITED_H

#include "records.h"
#include "support/lines.h"

/* Both read from the file's next line into empty records, and leave the file as it is. Cells are
 * trimmed, and rows without any text are dropped. */
feint_status delimited_read(records *into, const lines *file, char delimiter);

/* Reads the first rows, as far as they are well-formed. */
void delimited_sample(records *into, const lines *file, char delimiter);

/* If the next line names the delimiter as spreadsheets do ("sep=;"), reads it; else returns 0. */
char read_declared_delimiter(lines *file);

#endif
