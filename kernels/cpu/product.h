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

/* c [rows, columns] = a [rows, depth] b [depth, columns] + bias, plus the old c if it `adds`. */
typedef struct product {
    int64_t rows;
    int64_t columns;
    int64_t depth;
    factor a;
    factor b;
    const float *bias; /* may be NULL */
    float *c;
    int64_t c_stride;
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

/* The product that gives a block of c. */
static inline product product_block(const product *whole, int64_t row, int64_t rows, int64_t column,
                                    int64_t columns)
{
    product block = *whole;
    block.rows = rows;
    block.columns = columns;
    block.a = factor_from(whole->a, row, 0);
    block.b = factor_from(whole->b, 0, column);
    block.bias = whole->bias ? whole->bias + column : NULL;
    block.c += row * whole->c_stride + column;
    return block;
}

#endif
