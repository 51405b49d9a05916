/* What a feint_tensor is. */
#ifndef TAPE_TENSOR_H
#define TAPE_TENSOR_H

#include <feint/tape.h>
#include <stdbool.h>

struct feint_tensor {
    feint_view view;
    feint_view gradient; /* its `data` is NULL until the backward pass needs it */
    feint_tensor *whole; /* the tensor that it is a slice of; else NULL */
    int64_t offset;      /* of a slice in that tensor, in elements */

    /* The rest is the whole tensor's. */
    struct parameter *parameter;
    struct product_group *group; /* of the product that made it, if its weight is a parameter */
    int64_t group_row;
    int64_t readers;   /* recorded operations that read it, and have yet to go backward */
    bool watched;      /* it gets a gradient */
    bool has_gradient; /* something has been written there */
    bool is_segments;

    /* For `release`. */
    feint_tensor *older;
    int64_t number;
    bool is_shown; /* to the host, which may hold on to it */
    bool is_released;
};

static inline feint_tensor *whole_of(feint_tensor *x)
{
    return x->whole ? x->whole : x;
}

static inline int64_t element_size(uint32_t type)
{
    return type == FEINT_F32 ? sizeof(float) : sizeof(int64_t);
}

static inline feint_view dense_view(uint32_t type, void *data, int64_t rows, int64_t columns)
{
    return (feint_view){sizeof(feint_view), type, data, NULL, rows, columns, columns, 0};
}

static inline int64_t view_bytes(const feint_view *view)
{
    return view->rows * view->columns * element_size(view->type);
}

/* A block of a view; it keeps the stride. */
static inline feint_view view_block(feint_view view, int64_t row, int64_t rows, int64_t column,
                                    int64_t columns)
{
    const int64_t offset = row * view.stride + column;
    view.data = (char *)view.data + offset * element_size(view.type);
    view.host = view.host ? view.host + offset : NULL;
    view.rows = rows;
    view.columns = columns;
    return view;
}

#endif
