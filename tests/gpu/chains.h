/* Random sequences of operations on shared memory, to try the launches that they share. */
#ifndef GPU_CHAINS_H
#define GPU_CHAINS_H

#include "gpu/tested_device.h"

/* Gives both back ends the same `rounds` sequences on matrices that are `width` wide. Each value
 * must end within `tolerance` of the other's, or within that share of it if it is above 1. */
void assert_sequences_agree(stage *tested, stage *trusted, int64_t width, int rounds,
                            double tolerance);

#endif
