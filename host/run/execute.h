/* Does what is left of one run: trains it, scores it, and stores both in its folder. */
#ifndef RUN_EXECUTE_H
#define RUN_EXECUTE_H

#include "session/session.h"

typedef struct run_task {
    const char *folder;   /* locked, with its pipeline and a record */
    const char *baseline; /* the finished run without penalties, if this one needs it; else NULL */
    const char *label;    /* for progress */
    bool shows_bar;
    placement where;
} run_task;

/* Every rank calls it, and gets the same status. The caller stores any failure, since this
 * process may crash. */
feint_status execute_run(const run_task *task);

#endif
