/* From the tests' findings to one verdict, and the gates of `--fail-on`. */
#ifndef AUDIT_VERDICT_H
#define AUDIT_VERDICT_H

#include <feint/audit_test.h>
#include <jansson.h>
#include <stdbool.h>

/* Adds "verdict", and "cleared": whether every attribute is, and every marked word has a group. */
void verdict_write(json_t *findings);

/* How many of the audit's attributes have this finding. */
size_t count_attributes(const json_t *findings, const char *finding);

/* Refuses a gate that does not exist. The list ends in NULL. */
feint_status gates_check(const char *const *gates);

/* STATUS_VERDICT if one of the audits, an array of findings, trips a gate. The `skipped` runs have
 * no audit, and so are not cleared. */
feint_status gates_apply(const char *const *gates, const json_t *audits, size_t skipped);

#endif
