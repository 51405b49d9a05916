/* An audit's findings on standard output, in the order of a reader's questions. */
#ifndef AUDIT_PRINT_H
#define AUDIT_PRINT_H

#include <jansson.h>

/* Prints all of them, "dir" and "summary" included. */
void audit_print(const json_t *findings);

/* One member of "attributes". */
void print_attribute(const char *name, const json_t *found);

#endif
