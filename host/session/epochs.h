/* The weights that a finished run has kept of its epochs. */
#ifndef SESSION_EPOCHS_H
#define SESSION_EPOCHS_H

#include "session/session.h"

/* Gives the session's model, that of the run in `folder`, its weights after that epoch, from 1;
 * with 0 it keeps the selected ones. The refusal of an epoch that is not kept lists those that are.
 */
feint_status load_kept_epoch(session *open, const char *folder, int64_t epoch);

#endif
