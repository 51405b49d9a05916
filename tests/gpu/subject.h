/* What the GPU tests run on: the shipped plugins, unless FEINT_TEST_BACKEND and
 * FEINT_TEST_COLLECTIVE name others, such as the emulated ones. */
#ifndef GPU_SUBJECT_H
#define GPU_SUBJECT_H

#include "support/operation_cases.h"

const char *tested_backend(void);
const char *tested_collective(void);
bool is_emulated(void);

/* Skips the test, with the back end's own reason, unless the machine has `count` GPUs. It asks in a
 * child process, so that the caller may still fork. */
void require_gpus(int32_t count);

#endif
