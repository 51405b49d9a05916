#include "cpu/variants.h"

#include "reference/reference.h"

#ifdef __x86_64__
/* True only if the operating system has enabled the feature too. */
#define HAS(feature) __builtin_cpu_supports(feature)
#else
#define HAS(feature) false
#endif

static const feint_operation *const *const families[] = {
#ifdef __x86_64__
    [AVX512] = avx512_families,
    [AVX2] = avx2_families,
#endif
    [PORTABLE] = portable_families,
    [REFERENCE] = reference_families,
};

bool processor_runs(variant kernels)
{
    if (kernels == AVX512)
        return HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl");
    return kernels != AVX2 || (HAS("avx2") && HAS("fma"));
}

bool processor_has_bf16(void)
{
    return processor_runs(AVX512) && HAS("avx512bf16");
}

const feint_operation *variant_operation(variant kernels, const char *name)
{
    const feint_operation *tuned = find_operation(families[kernels], name);
    return tuned ? tuned : find_operation(reference_families, name);
}
