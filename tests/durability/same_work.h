#ifndef DURABILITY_SAME_WORK_H
#define DURABILITY_SAME_WORK_H

#include "support/sweeps.h"

/* Two sweeps have the same weights, predictions, learning curves and results to the bit, and the
 * first holds nothing that only unfinished work needs. */
void assert_same_work(const char *out, const char *unbroken);

/* An environment variable's number, by which a test can be made longer. */
long number_from_environment(const char *name, long otherwise);

#endif
