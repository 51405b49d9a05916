/* The audit of a model that the command line names, on a table of texts. It trains nothing and
 * copies no weights. */
#ifndef REPORT_DIRECT_AUDIT_H
#define REPORT_DIRECT_AUDIT_H

#include "session/ad_hoc.h"

typedef struct direct_audit {
    model_request model;
    const char *data, *encoding; /* the second may be NULL */
    const char *const *changes;  /* "section.key=value"; ends in NULL */
    const char *folder;          /* NULL: one in runs/, named after the data and the settings */
} direct_audit;

/* Adds to the object `findings`, and on rank 0 writes them, the changed decisions, the page and
 * the equivalent pipeline into the folder. */
feint_status audit_directly(const direct_audit *task, placement where, json_t *findings);

#endif
