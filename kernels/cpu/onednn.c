#include "cpu/onednn.h"

#include <dnnl.h>
#include <omp.h>

bool onednn_start(variant kernels)
{
#ifdef __x86_64__
    if (kernels > AVX512) {
        const dnnl_cpu_isa_t widest = kernels == AVX2 ? dnnl_cpu_isa_avx2 : dnnl_cpu_isa_sse41;
        (void)dnnl_set_max_cpu_isa(widest);
        return dnnl_get_effective_cpu_isa() == widest;
    }
#else
    (void)kernels;
#endif
    return true;
}

/* dnnl_sgemm takes any size without first building a primitive, which matters because the number of
 * packed tokens differs in every step. */
bool onednn_multiply(const product *p)
{
    const int callers_threads = omp_get_max_threads();
    omp_set_num_threads(1);
    const dnnl_status_t status =
        dnnl_sgemm(p->a.is_transposed ? 'T' : 'N', p->b.is_transposed ? 'T' : 'N', p->rows,
                   p->columns, p->depth, 1, p->a.data, p->a.stride, p->b.data, p->b.stride,
                   p->adds ? 1 : 0, p->c, p->c_stride);
    omp_set_num_threads(callers_threads);
    return status == dnnl_success;
}
