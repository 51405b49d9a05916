/* The reference kernels, in place of operations that a back end lacks. */
#ifndef TAPE_FALLBACK_H
#define TAPE_FALLBACK_H

#include "tape/device.h"

/* The reference kernel of that name; there is one for all of <feint/operations.h>. */
const feint_operation *fallback_find(const char *name);

/* Run such a kernel on a call in the device's memory, through host copies if need be, and warn. */
feint_status fallback_forward(const device *on, const feint_operation *operation,
                              const feint_call *call);
feint_status fallback_backward(const device *on, const feint_operation *operation,
                               const feint_call *call);

#endif
