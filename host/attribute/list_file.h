/* An attribute's table in a CSV file. */
#ifndef ATTRIBUTE_LIST_FILE_H
#define ATTRIBUTE_LIST_FILE_H

#include "attribute/attribute.h"

/* The first row names the groups; in a file of one column, each row is a group. Fields are parted
 * by whichever of tab, semicolon and comma that row has. Blank rows, and those that start with
 * "# ", are passed over. `encoding` may be NULL. */
feint_status list_file_read(const char *path, const char *encoding, attribute *into);

/* Makes each word a group of its own. The list ends in NULL. */
feint_status list_of_words(const char *const *words, attribute *into);

#endif
