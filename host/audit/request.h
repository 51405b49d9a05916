/* What the flags of `feint audit` ask to be tested, as settings. */
#ifndef AUDIT_REQUEST_H
#define AUDIT_REQUEST_H

#include "session/ad_hoc.h"

typedef struct audit_request {
    const char *const *protect; /* built-in names, files, or lists of words; ends in NULL */
    const char *group;          /* a column of the data; may be NULL */
    bool discovers;
} audit_request;

feint_status audit_request_settings(const audit_request *asked, setting_list *to);

/* A path's name without its endings, as a section's label. */
const char *label_of_path(const char *path, pool *memory);

#endif
