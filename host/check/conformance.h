/* Tests a library against the rules of <feint/abi.h> and the contract of each plugin's kind. */
#ifndef CHECK_CONFORMANCE_H
#define CHECK_CONFORMANCE_H

#include <feint/abi.h>

/* Prints a line for each check. `options` are "key=value" for the plugins that have the key, and
 * end in NULL. Gives FEINT_BAD_INPUT if the host would refuse the library, and FEINT_FAILED if a
 * check fails. This process never loads the library. */
feint_status check_conformance(const char *path, const char *const *options);

#endif
