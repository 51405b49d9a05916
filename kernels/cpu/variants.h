/* The sets of kernels, and which of them this processor can run. */
#ifndef CPU_VARIANTS_H
#define CPU_VARIANTS_H

#include <feint/operations.h>
#include <stdbool.h>

/* From the fastest to the plainest. AMX is AVX512 with its bf16 products on the matrix unit. */
typedef enum variant { AMX, AVX512, AVX2, PORTABLE, REFERENCE } variant;

/* For AMX, this also asks Linux for the permission that a process needs to use it. */
bool processor_runs(variant kernels);
bool processor_has_bf16(void);

/* Its `self` is a cpu_device. Operations too small to be worth tuning are the reference's in every
 * variant. NULL for an unknown name. */
const feint_operation *variant_operation(variant kernels, const char *name);

/* Each ends in NULL. */
extern const feint_operation *const avx512_families[], *const avx2_families[],
                                                           *const portable_families[];

#endif
