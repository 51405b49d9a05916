/* Reading an operation's arguments, when the device's memory is the host's. */
#ifndef REFERENCE_VIEWS_H
#define REFERENCE_VIEWS_H

#include <feint/host.h>
#include <feint/operations.h>
#include <feint/random.h>
#include <stdbool.h>

static inline float *row_of(const feint_view *view, int64_t row)
{
    return (float *)view->data + row * view->stride;
}

static inline float *at(const feint_view *view, int64_t row, int64_t column)
{
    return row_of(view, row) + column;
}

/* The same, in a view whose only row or column stands for all. */
static inline float *repeated_at(const feint_view *view, int64_t row, int64_t column)
{
    return at(view, view->rows == 1 ? 0 : row, view->columns == 1 ? 0 : column);
}

static inline int64_t integer_at(const feint_view *view, int64_t row, int64_t column)
{
    return ((const int64_t *)view->data)[row * view->stride + column];
}

static inline feint_segment segment_at(const feint_view *view, int64_t row)
{
    return ((const feint_segment *)view->data)[row];
}

static inline int64_t elements_of(const feint_view *view)
{
    return view->rows * view->columns;
}

/* Adds to an element of a gradient, unless that is not wanted. */
static inline void add_gradient(const feint_view *gradient, int64_t row, int64_t column, double by)
{
    if (gradient)
        *at(gradient, row, column) += (float)by;
}

/* The key from which dropout draws the lanes of one row. */
static inline uint64_t dropout_key(const feint_call *call, const feint_view *draws, int64_t row)
{
    return feint_random_key((uint64_t)call->integer[0], (uint64_t)integer_at(draws, row, 0));
}

/* In self-attention, the lanes of one head start this far from those of the next. */
enum { LANES_PER_HEAD = 65536 };

/* In a self-attention, whether the ith token of the segment that starts at `first` sees the jth. */
static inline bool token_sees(const feint_call *call, int64_t first, int64_t i, int64_t j)
{
    const feint_view *sight = call->in[4];
    const int64_t is_causal = call->integer[2], window = call->integer[3];
    if ((is_causal && j > i) || (window > 0 && (i - j >= window || j - i >= window)))
        return false;
    return !sight || (integer_at(sight, first + i, 0) & integer_at(sight, first + j, 1));
}

/* Likewise: where a head's columns start in a view, which may have fewer heads than the queries. */
static inline int64_t head_start(const feint_call *call, const feint_view *view, int64_t head)
{
    const int64_t columns = call->in[0]->columns, width = columns / call->integer[1];
    return width == 0 ? 0 : head * view->columns / columns * width;
}

/* `self` is any plugin instance, and so starts with its host. */
static inline feint_status kernel_out_of_memory(void *self)
{
    return feint_fail(*(const feint_host **)self, FEINT_FAILED, "out of memory");
}

#endif
