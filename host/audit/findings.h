/* The slots of <feint/audit_test.h> by which a test writes JSON. */
#ifndef AUDIT_FINDINGS_H
#define AUDIT_FINDINGS_H

#include <feint/audit_test.h>
#include <jansson.h>

/* Fills in `findings` and the slots that write there. The object outlives the table. */
void findings_attach(feint_audit *table, json_t *object);

#endif
