/* Measures how many GFLOP/s this processor's multiply-adds reach on OMP_NUM_THREADS threads,
 * and prints them as JSON. A precision that it cannot measure is null. */
#include <omp.h>
#include <stdio.h>

#include "cpu/variants.h"

/* Enough independent sums to hide the latency, and few enough to stay in AVX2's registers. */
enum { CHAINS = 12, ROUNDS = 1 << 22, TRIALS = 20 };

typedef struct probe {
    void (*spin)(void);
    int instructions; /* in one spin */
    int operations;   /* in one instruction */
} probe;

#if defined(__x86_64__)
#include "cpu/amx_registers.h"

#define DEFINE_SPIN(name, features, vector, instruction)                                           \
    __attribute__((target(features))) static void name(void)                                       \
    {                                                                                              \
        vector zero = {0}, sums[CHAINS] = {{0}};                                                   \
        for (int round = 0; round < ROUNDS; round++) {                                             \
            _Pragma("GCC unroll 12") for (int chain = 0; chain < CHAINS;                           \
                                          chain++) __asm__ volatile(instruction " %1, %1, %0" :    \
                                                                    "+v"(sums[chain]) :            \
                                                                    "v"(zero));                    \
        }                                                                                          \
    }

DEFINE_SPIN(spin_avx2, "avx2,fma", __m256, "vfmadd231ps")
DEFINE_SPIN(spin_avx512, "avx512f", __m512, "vfmadd231ps")
DEFINE_SPIN(spin_bf16, "avx512f,avx512bf16", __m512, "vdpbf16ps")

enum { AMX_CHAINS = 4, AMX_ROUNDS = 3 << 17 };

__attribute__((target("amx-tile,amx-bf16"))) static void spin_amx(void)
{
    amx_shape_registers();
    for (int round = 0; round < AMX_ROUNDS; round++) {
        _tile_dpbf16ps(0, 4, 6);
        _tile_dpbf16ps(1, 4, 7);
        _tile_dpbf16ps(2, 5, 6);
        _tile_dpbf16ps(3, 5, 7);
    }
    _tile_release();
}

static void choose(probe *f32, probe *bf16)
{
    if (__builtin_cpu_supports("avx512f"))
        *f32 = (probe){spin_avx512, CHAINS * ROUNDS, 32};
    else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        *f32 = (probe){spin_avx2, CHAINS * ROUNDS, 16};
    if (processor_runs(AMX))
        *bf16 = (probe){spin_amx, AMX_CHAINS * AMX_ROUNDS, 2 * 16 * 16 * 32};
    else if (processor_has_bf16())
        *bf16 = (probe){spin_bf16, CHAINS * ROUNDS, 64};
}
#else
static void choose(probe *f32, probe *bf16)
{
    *f32 = *bf16 = (probe){0};
}
#endif

static void print_best_rate(probe measured)
{
    if (!measured.spin) {
        printf("null");
        return;
    }
    double work = 1e-9 * measured.operations * measured.instructions * omp_get_max_threads();
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = omp_get_wtime();
#pragma omp parallel
        measured.spin();
        double rate = work / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    printf("%.1f", best);
}

int main(void)
{
    probe f32 = {0}, bf16 = {0};
    choose(&f32, &bf16);
    printf("{\"f32\": ");
    print_best_rate(f32);
    printf(", \"bf16\": ");
    print_best_rate(bf16);
    printf("}\n");
    return 0;
}
