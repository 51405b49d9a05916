/* The files that belong to the program. It finds them from its own place, so that an installation
 * can move. A build tree counts as one. */
#ifndef BASE_INSTALLATION_H
#define BASE_INSTALLATION_H

#include "base/memory.h"

/* The absolute path of `name`, such as "share/feint", within the installation. */
const char *installed_path(const char *name, pool *memory);

const char *installed_plugins(pool *memory);

/* `given` itself; but if that is no file, and names a pipeline that ships with the program, as
 * "quickstart" and "paper/table4" do, that pipeline's path. */
const char *find_pipeline(const char *given, pool *memory);

#endif
