/* Describes the plugins from their descriptors, on standard output. */
#ifndef CLI_CATALOGUE_H
#define CLI_CATALOGUE_H

#include <feint/abi.h>

/* Lists them all if `wanted` is NULL, or those of a "KIND"; describes a "NAME" or "KIND/NAME". */
feint_status print_catalogue(const char *wanted);

/* The page of the manual that has every plugin and option. */
feint_status print_markdown_catalogue(void);

#endif
