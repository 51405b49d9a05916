/* A matrix product, as the kernels describe it to one another. */
#ifndef CPU_PRODUCT_H
#define CPU_PRODUCT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Element (i, j) is data[i * stride + j], or data[j * stride + i] if it is transposed. */
typedef struct factor {
    const float *data;
    int64_t stride;
    bool is_transposed;
} factor;

/* What becomes of each finished element of a product: c = f(c) * gate + residual. The arrays are
 * laid out as the whole c is, and any of them may be NULL. */
typedef struct epilogue {
    const float *whole;
    float *before;    /* gets c as it was */
    int64_t function; /* f, as FEINT_OP_LINEAR gives it */
    float linear, cubic;
    const float *gate;
    const float *residual;
} epilogue;

/* A place in the packed copy of a whole b. It holds one slice of the depth after another, each as
 * tiles read it. */
typedef struct packed_place {
    float *slice;    /* NULL if there is no copy */
    int64_t columns; /* of the whole, in whole tiles */
    int64_t column;
} packed_place;

/* c [rows, columns] = a [rows, depth] b [depth, columns] + bias, plus the old c if it `adds`. */
typedef struct product {
    int64_t rows;
    int64_t columns;
    int64_t depth;
    factor a;
    factor b;
    packed_place packed_b;
    const float *bias; /* may be NULL */
    float *c;
    int64_t c_stride;
    const epilogue *then; /* may be NULL */
    bool adds;
    bool in_bf16;
    bool on_amx; /* only in bf16 */
} product;

/* The part of a factor from element (i, j) on. */
static inline factor factor_from(factor whole, int64_t i, int64_t j)
{
    whole.data += whole.is_transposed ? j * whole.stride + i : i * whole.stride + j;
    return whole;
}

/* The product that gives a block of c. With a packed b, `column` is in whole tiles. */
static inline product product_block(const product *whole, int64_t row, int64_t rows, int64_t column,
                                    int64_t columns)
{
    product block = *whole;
    block.rows = rows;
    block.columns = columns;
    block.a = factor_from(whole->a, row, 0);
    block.b = factor_from(whole->b, 0, column);
    block.packed_b.column += column;
    block.bias = whole->bias ? whole->bias + column : NULL;
    block.c += row * whole->c_stride + column;
    return block;
}

#endif
