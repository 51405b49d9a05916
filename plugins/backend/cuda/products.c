/* Matrix products, by cuBLAS. */
#include <limits.h>
#include <stdlib.h>

#include "operations.h"
#include "support/grow.h"

enum {
    MOST_WEIGHTS = 1024, /* that keep a bf16 copy; any more are rounded for each product */
    BF16_ALIGNMENT = 8,  /* elements: tensor cores want each row to start at 16 bytes */
};

typedef struct factor {
    matrix values;
    bool transposed;
} factor;

static feint_status check_blas(const gpu *self, cublasStatus_t status, const char *action)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return FEINT_OK;
    return feint_fail(self->host, FEINT_FAILED, "cuBLAS could not %s on GPU %d: %s", action,
                      self->queue.device, cublasGetStatusString(status));
}

feint_status start_products(gpu *self, const struct cudaDeviceProp *device)
{
    const int64_t bytes = (device->major >= 9 ? 32 : 4) << 20; /* as the cuBLAS manual advises */
    FEINT_TRY(reserve(self, &self->blas_workspace, bytes));
    FEINT_TRY(check_blas(self, cublasCreate(&self->blas), "start"));

    /* In this order: setting the stream drops the workspace. */
    FEINT_TRY(check_blas(self, cublasSetStream(self->blas, self->queue.stream), "use a stream"));
    return check_blas(self, cublasSetWorkspace(self->blas, self->blas_workspace.memory, bytes),
                      "use a workspace");
}

void forget_weights(gpu *self)
{
    for (int64_t i = 0; i < self->weight_count; i++)
        (void)cudaFree(self->weights[i].copy.memory);
    self->weight_count = 0;
}

void stop_products(gpu *self)
{
    if (self->blas)
        (void)cublasDestroy(self->blas);
    (void)cudaFree(self->blas_workspace.memory);
    forget_weights(self);
    free(self->weights);
}

/* The record of a parameter, which may be new; NULL if there is no room for it. */
static rounded_weight *weight_record(gpu *self, matrix source)
{
    for (int64_t i = 0; i < self->weight_count; i++) {
        const matrix known = self->weights[i].source;
        if (known.data == source.data && known.rows == source.rows &&
            known.columns == source.columns && known.stride == source.stride)
            return &self->weights[i];
    }
    if (self->weight_count == MOST_WEIGHTS ||
        !grow(self->weights, self->weight_capacity, self->weight_count + 1))
        return NULL;
    self->weights[self->weight_count] = (rounded_weight){.source = source};
    return &self->weights[self->weight_count++];
}

/* A factor in bf16. A parameter is rounded once for each version, and anything else into `room`. */
static feint_status round_factor(gpu *self, const feint_view *view, device_buffer *room,
                                 matrix *rounded)
{
    const matrix source = matrix_of(view);
    const int64_t stride = groups_of(BF16_ALIGNMENT, source.columns) * BF16_ALIGNMENT;
    rounded_weight *weight = view->version ? weight_record(self, source) : NULL;
    if (weight) {
        room = &weight->copy;
        FEINT_TRY(reserve(self, room, source.rows * stride * (int64_t)sizeof(uint16_t)));
    } else {
        FEINT_TRY(scratch_matrix(self, room, source.rows, stride / 2, rounded));
    }
    *rounded = (matrix){
        .bf16 = room->memory, .rows = source.rows, .columns = source.columns, .stride = stride};
    if (weight && weight->version == view->version)
        return FEINT_OK;

    /* cuBLAS loads pairs of elements, so it reads the padding after a row of odd length. */
    matrix padded = *rounded;
    padded.columns = stride;
    FEINT_TRY(launch(self, round_kernel, by_element(self, padded),
                     &(operands){.in = {source}, .out = {padded}}));
    if (weight)
        weight->version = view->version;
    return FEINT_OK;
}

static bool fits_blas(matrix x)
{
    return x.rows <= INT_MAX && x.stride <= INT_MAX;
}

/* c = a b, or c += a b, where no size is 0. cuBLAS reads a row-major matrix as its transpose, so
 * it is asked for c' = b' a'. */
static feint_status multiply(gpu *self, matrix c, factor a, factor b, int32_t precision, bool add)
{
    if (!fits_blas(a.values) || !fits_blas(b.values) || !fits_blas(c))
        return feint_fail(self->host, FEINT_FAILED, "cuBLAS takes at most %d rows or columns",
                          INT_MAX);
    const int depth = (int)(a.transposed ? a.values.rows : a.values.columns);
    const int a_stride = (int)a.values.stride, b_stride = (int)b.values.stride;
    const cudaDataType type = precision == PRECISION_BF16 ? CUDA_R_16BF : CUDA_R_32F;
    const cublasComputeType_t arithmetic =
        precision == PRECISION_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    const float alpha = 1, beta = add ? 1.0F : 0.0F;

    FEINT_TRY(make_way(self, type == CUDA_R_16BF ? bf16_as_floats(a.values) : a.values, false));
    FEINT_TRY(make_way(self, type == CUDA_R_16BF ? bf16_as_floats(b.values) : b.values, false));
    FEINT_TRY(make_way(self, c, true));
    FEINT_TRY(make_current(self));
    const cublasStatus_t status =
        cublasGemmEx(self->blas, b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                     a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)c.columns, (int)c.rows, depth,
                     &alpha, b.values.data, type, b_stride, a.values.data, type, a_stride, &beta,
                     c.data, CUDA_R_32F, (int)c.stride, arithmetic, CUBLAS_GEMM_DEFAULT);
    return check_blas(self, status, "multiply matrices");
}

feint_status add_outer_products(gpu *self, matrix to, matrix x, matrix y)
{
    if (!to.data || to.rows == 0 || to.columns == 0 || x.rows == 0)
        return FEINT_OK;
    return multiply(self, to, (factor){x, true}, (factor){y, false}, PRECISION_F32, true);
}

/* c (+)= the product of the call's factors, in the back end's precision. */
static feint_status multiply_factors(gpu *self, const feint_call *call, matrix c, bool add)
{
    factor a = {matrix_of(call->in[0]), call->integer[0] != 0};
    factor b = {matrix_of(call->in[1]), call->integer[1] != 0};
    if (c.rows == 0 || c.columns == 0)
        return FEINT_OK;
    if (a.values.rows == 0 || a.values.columns == 0)
        return add ? FEINT_OK : store_value(self, c, 0);
    if (self->precision == PRECISION_BF16) {
        FEINT_TRY(round_factor(self, call->in[0], &self->workspaces[0], &a.values));
        FEINT_TRY(round_factor(self, call->in[1], &self->workspaces[1], &b.values));
    }
    return multiply(self, c, a, b, self->precision, add);
}

/* The bias comes last, so that it shares a launch with whatever reads the result. */
static feint_status matmul(void *self, const feint_call *call)
{
    const matrix c = matrix_of(call->out[0]);
    FEINT_TRY(multiply_factors(self, call, c, call->integer[2] != 0));
    return call->in[2] ? store_product(self, c, matrix_of(call->in[2]), ABSENT, true) : FEINT_OK;
}

static feint_status linear(void *self, const feint_call *call)
{
    const operands epilogue = {
        .in = {matrix_of(call->in[2]), matrix_of(call->in[3]), matrix_of(call->in[4])},
        .out = {matrix_of(call->out[0]), matrix_of(call->out[1])},
        .integer = {call->integer[3]},
        .real = {call->real[0], call->real[1]}};
    FEINT_TRY(multiply_factors(self, call, epilogue.out[0], false));
    return launch(self, epilogue_kernel, by_element(self, epilogue.out[0]), &epilogue);
}

const feint_operation product_operations[] = {
    OPERATION(FEINT_OP_MATMUL, matmul, NULL),
    OPERATION(FEINT_OP_LINEAR, linear, NULL),
    {0},
};
