/* What the GPU tests run on: the shipped plugins, unless FEINT_TEST_BACKEND and
 * FEINT_TEST_COLLECTIVE name others, such as the emulated ones. */
#ifndef GPU_TESTED_DEVICE_H
#define GPU_TESTED_DEVICE_H

#include "support/operation_cases.h"

const char *tested_backend(void);
const char *tested_collective(void);
bool is_emulated(void);

/* A path from the folder of this test program, which a pack moves away from the build tree. */
const char *beside_tests(const char *name);

/* Starts the back end on a GPU, or prints why it cannot. */
feint_status claim_gpu(int32_t device);

/* Skips the test if the claim of the last of so many GPUs found none there. */
void require_claimed(feint_status status, int32_t gpus);

#define require_gpu() require_claimed(claim_gpu(0), 1)

#endif
