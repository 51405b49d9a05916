/* From the tests' findings to one verdict, and the gates of `--fail-on`. */
#ifndef AUDIT_VERDICT_H
#define AUDIT_VERDICT_H

#include <feint/audit_test.h>
#include <jansson.h>

const char *verdict_of(const json_t *findings);

/* Refuses a gate that does not exist. The list ends in NULL. */
feint_status gates_check(const char *const *gates);

/* STATUS_VERDICT if one of the audits, an array of findings, trips a gate. */
feint_status gates_apply(const char *const *gates, const json_t *audits);

#endif
