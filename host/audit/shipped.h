/* The explainers and tests that an audit uses without being told to. */
#ifndef AUDIT_SHIPPED_H
#define AUDIT_SHIPPED_H

#include "pipeline/config.h"

/* A section [KIND.NAME] at its defaults for each plugin of that kind in the program's own folder.
 * Free the config even on failure. */
feint_status shipped_sections(const char *kind, config **made);

#endif
