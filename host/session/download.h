/* Downloads a run's data set or pretrained model ahead of the run. */
#ifndef SESSION_DOWNLOAD_H
#define SESSION_DOWNLOAD_H

#include <feint/abi.h>

/* `name` is a source plugin with published files, or a hub model as OWNER/NAME. `*folder` is where
 * the files are; free it even on failure. */
feint_status download_by_name(const char *name, char **folder);

#endif
