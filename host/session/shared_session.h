/* A session whose ranks only run the model: for `eval`, `audit` and `explain`. They exchange
 * results through their hosts, and need no collective. */
#ifndef SESSION_SHARED_SESSION_H
#define SESSION_SHARED_SESSION_H

#include "session/session.h"

/* As `session_start`. `where.devices` is above 0 if GPUs are asked for. It refuses those, and
 * several ranks, for an outside model, before that is started. */
feint_status shared_session_start(session *opened, const config *run, placement where);

/* Once the data is loaded: fails unless all ranks have read the same. */
feint_status shared_session_check_data(const session *open);

/* Whether this is the rank that writes and prints. */
static inline bool session_writes(const session *open)
{
    return open->ranks.world->rank == 0;
}

#endif
