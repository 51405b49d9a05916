/* A plain second way to decode with a parallel generator, to hold the host's cache against: each
 * row is computed alone, and from its first word on, at every step. */
#ifndef ORACLE_UNCACHED_H
#define ORACLE_UNCACHED_H

#include <feint/decoder.h>

#include "rig.h"

/* `plain`, but its stepper has no cache. It must be given the rig's examples in order, once. */
feint_decoder without_cache(const feint_decoder *plain, const rig *on);

#endif
