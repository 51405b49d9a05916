#include "cpu/variants.h"

#include "reference/reference.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

/* True only if the operating system has enabled the feature too. */
#define HAS(feature) __builtin_cpu_supports(feature)

/* By number, since older compilers and kernel headers lack the names. */
static bool may_use_amx(void)
{
    enum { AMX_BF16 = 1 << 22, REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (edx & AMX_BF16) &&
           syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
}
#else
#define HAS(feature) false

static bool may_use_amx(void)
{
    return false;
}
#endif

static const feint_operation *const *const families[] = {
#ifdef __x86_64__
    [AVX512] = avx512_families,
    [AVX2] = avx2_families,
#endif
    [PORTABLE] = portable_families,
    [REFERENCE] = reference_families,
};

static bool has_avx512(void)
{
    return HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl");
}

bool processor_runs(variant kernels)
{
    if (kernels == AMX)
        return processor_has_bf16() && may_use_amx();
    if (kernels == AVX512)
        return has_avx512();
    return kernels != AVX2 || (HAS("avx2") && HAS("fma"));
}

bool processor_has_bf16(void)
{
    return has_avx512() && HAS("avx512bf16");
}

const feint_operation *variant_operation(variant kernels, const char *name)
{
    const variant compiled = kernels == AMX ? AVX512 : kernels;
    const feint_operation *tuned = find_operation(families[compiled], name);
    return tuned ? tuned : find_operation(reference_families, name);
}
