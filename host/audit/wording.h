/* An audit's findings in plain words. */
#ifndef AUDIT_WORDING_H
#define AUDIT_WORDING_H

#include <jansson.h>

/* The verdict and its reason, as a string of one sentence. */
json_t *audit_summary(const json_t *findings);

/* Prints all of them, "dir" and "summary" included, on standard output. */
void audit_print(const json_t *findings);

#endif
