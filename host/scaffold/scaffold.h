/* Starts a plugin's project from the templates. */
#ifndef SCAFFOLD_SCAFFOLD_H
#define SCAFFOLD_SCAFFOLD_H

#include <feint/abi.h>

/* Makes `folder`, which must not exist, with a working plugin that is named after its last part, a
 * CMake file with tests, and a pipeline. On failure it leaves nothing behind. */
feint_status scaffold(const char *kind, const char *folder);

#endif
