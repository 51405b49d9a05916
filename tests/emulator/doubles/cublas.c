/* cuBLAS: the one product that the back end uses, column-major as in the manual. */
#include <cublas_v2.h>
#include <stdlib.h>
#include <string.h>

#include "doubles.h"

struct cublasContext {
    int device;
    cudaStream_t stream;
    void *workspace;
};

/* op(X), as the steps from row to row and from column to column. */
typedef struct factor {
    void *data;
    size_t down;
    size_t across;
} factor;

typedef struct queued_product {
    factor a, b, c;
    size_t m, n, k;
    float alpha, beta;
    bool bf16, tf32;
} queued_product;

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    *handle = new_zeroed(sizeof **handle);
    (*handle)->device = current_device();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId)
{
    handle->stream = streamId;
    handle->workspace = NULL;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace,
                                  size_t workspaceSizeInBytes)
{
    LOCKED();
    if ((uintptr_t)workspace % 256 != 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    handle->workspace = behind(workspace, workspaceSizeInBytes, "the workspace of cuBLAS");
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_INVALID_VALUE ? "an unsupported value or parameter was passed"
                                                 : "the requested functionality is not supported";
}

static float element(const queued_product *product, factor x, size_t row, size_t column)
{
    const size_t index = row * x.down + column * x.across;
    uint32_t bits = 0;
    if (product->bf16)
        bits = (uint32_t)((const uint16_t *)x.data)[index] << 16;
    else
        memcpy(&bits, (const float *)x.data + index, sizeof bits);
    if (product->tf32)
        bits &= 0xffffe000U; /* ten bits of mantissa are left */
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool run_product(void *argument)
{
    const queued_product *product = argument;
    for (size_t j = 0; j < product->n; j++)
        for (size_t i = 0; i < product->m; i++) {
            float sum = 0, *c = (float *)product->c.data + i + j * product->c.across;
            for (size_t l = 0; l < product->k; l++)
                sum += element(product, product->a, i, l) * element(product, product->b, l, j);
            *c = product->alpha * sum + (product->beta == 0 ? 0 : product->beta * *c);
        }
    return true;
}

/* Describes a matrix X of which op(X) is [rows, columns]. False if its `leading` dimension is too
 * short. */
static bool describe(factor *x, const void *data, cublasOperation_t op, int rows, int columns,
                     int leading, size_t element_bytes)
{
    const int height = op == CUBLAS_OP_N ? rows : columns;
    if (rows < 0 || columns < 0 || leading < height || leading < 1)
        return false;
    *x = op == CUBLAS_OP_N ? (factor){NULL, 1, leading} : (factor){NULL, leading, 1};
    if (rows == 0 || columns == 0)
        violation("an empty product, which cuBLAS may or may not take to scale C");
    x->data = behind(data, ((rows - 1) * x->down + (columns - 1) * x->across + 1) * element_bytes,
                     "a matrix of a product");
    return true;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void *alpha,
                            const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo)
{
    LOCKED();
    queued_product product = {.m = m, .n = n, .k = k};
    product.alpha = *(const float *)alpha;
    product.beta = *(const float *)beta;
    product.bf16 = Atype == CUDA_R_16BF;
    product.tf32 = computeType == CUBLAS_COMPUTE_32F_FAST_TF32;
    if (Atype != Btype || Ctype != CUDA_R_32F || (!product.bf16 && Atype != CUDA_R_32F) ||
        (product.tf32 ? product.bf16 : computeType != CUBLAS_COMPUTE_32F))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    if (algo != CUBLAS_GEMM_DEFAULT)
        violation("only the default algorithm keeps the precision and repeats its bits");
    if (handle->device != current_device() || !handle->workspace)
        violation("a cuBLAS handle of another GPU, or one that would allocate its own workspace");

    const size_t bytes = product.bf16 ? sizeof(uint16_t) : sizeof(float);

    if (!describe(&product.a, A, transa, m, k, lda, bytes) ||
        !describe(&product.b, B, transb, k, n, ldb, bytes) ||
        !describe(&product.c, C, CUBLAS_OP_N, m, n, ldc, sizeof(float)))
        return CUBLAS_STATUS_INVALID_VALUE;
    counted.products++;
    enqueue(handle->stream, run_product, &product, sizeof product);
    return CUBLAS_STATUS_SUCCESS;
}
