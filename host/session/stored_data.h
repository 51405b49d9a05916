/* A finished run's data, read again and compared with what the run was made with. */
#ifndef SESSION_STORED_DATA_H
#define SESSION_STORED_DATA_H

#include "session/session.h"

/* Loads the session's data, of which `split` will be used. `changes` are the --set that its config
 * has. A file that has changed since the run in `folder` is named in a warning, and a split that is
 * carved from one is refused, since it would hold training rows. `*is_own` says whether the data is
 * exactly the run's. */
feint_status session_load_stored_data(session *open, const char *folder, const char *const *changes,
                                      int32_t split, bool *is_own);

/* For a new run that starts from the run in `origin`: warns if its test split is carved from a
 * later version of a file that the origin was trained on. Any other folder passes. */
feint_status check_data_of_origin(const char *origin, const dataset *data, stage_context *context);

#endif
