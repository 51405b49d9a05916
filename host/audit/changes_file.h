/* The rows of changes.csv while an audit is under way. There may be one for every variant, so all
 * but the latest wait in a file without a name. */
#ifndef AUDIT_CHANGES_FILE_H
#define AUDIT_CHANGES_FILE_H

#include "support/buffer.h"

#define CHANGES_FILE "changes.csv"

/* Starts zeroed but for `folder`. */
typedef struct changes_file {
    const char *folder; /* NULL: no rows are wanted */
    buffer latest;      /* write rows here, and then call `changes_spill` */
    int file;           /* the earlier ones; open if `spilled` is above 0 */
    int64_t spilled;    /* in bytes */
} changes_file;

/* Moves `latest` to the file, if it has grown large. */
feint_status changes_spill(changes_file *rows);

/* Replaces the folder's CHANGES_FILE, or removes it if there are no rows. */
feint_status changes_save(const changes_file *rows);

void changes_free(changes_file *freed);

#endif
