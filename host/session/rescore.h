/* Scores a finished run again, and leaves its stored results as they are. */
#ifndef SESSION_RESCORE_H
#define SESSION_RESCORE_H

#include "session/session.h"

/* Each list ends in NULL. */
typedef struct rescore_request {
    int32_t split;
    int64_t epoch;              /* a kept one; 0 for the selected one */
    const char *const *metrics; /* labels of the run's, or plugins; if empty, all of the run's */
    const char *const *changes; /* "section.key=value" */
} rescore_request;

/* Adds "metrics", "signatures", "evaluation" and "warnings" to `entry`, as results.json has
 * them; and "epoch" if one is asked for. */
feint_status rescore_run(const char *folder, const rescore_request *request, placement where,
                         json_t *entry);

#endif
