/* What the tuned kernels share. This folder is compiled once for each instruction set, so every
 * name that leaves a file gets the variant's name in front.
 *
 * An operation NAME describes its work, and NAME_share does one thread's part of it. */
#ifndef TUNED_TUNED_H
#define TUNED_TUNED_H

#include "cpu/device.h"
#include "cpu/tuned/functions.h"
#include "reference/reference.h"

#define JOIN(variant, name) variant##_##name
#define EXPAND_AND_JOIN(variant, name) JOIN(variant, name)
#define TUNED(name) EXPAND_AND_JOIN(VARIANT, name)

extern const feint_operation TUNED(blocks)[], TUNED(products)[], TUNED(elementwise)[],
    TUNED(rows)[], TUNED(attention)[], TUNED(self_attention)[], TUNED(tree_attention)[],
    TUNED(lstm)[], TUNED(gru)[], TUNED(optimizers)[];

/* Work whose items are the rows of a view, each element costing `weight` simple ones. */
INLINE feint_status share_rows(void *self, const feint_call *call,
                               void (*kernel)(const feint_call *, const share *),
                               const feint_view *view, int64_t weight)
{
    const work job = {.kernel = kernel, .items = view->rows, .cost = elements_of(view) * weight};
    return share_work(self, call, &job);
}

/* Work that sees views without padding as one long row; see `span_of`. */
INLINE work flat_work(void (*kernel)(const feint_call *, const share *), const feint_view *view,
                      int64_t weight)
{
    const int64_t elements = elements_of(view);
    return (work){
        .kernel = kernel, .items = divide_up(elements, LINE_FLOATS), .cost = elements * weight};
}

typedef struct span {
    int64_t first;
    int64_t count;
} span;

/* A thread's elements, out of `total`, when the items are whole cache lines. */
INLINE span span_of(const share *own, int64_t total)
{
    const int64_t first = own->first * LINE_FLOATS;
    return (span){first, least_of(own->end * LINE_FLOATS, total) - first};
}

/* Work on segments is cut by length: each counts as one item more than it has entries. */
INLINE int64_t segment_items(const feint_view *segments)
{
    if (segments->rows == 0)
        return 0;
    const feint_segment last = segment_at(segments, segments->rows - 1);
    return last.first + last.count + segments->rows;
}

/* A thread's segments: those that start among its items. */
INLINE span segments_of(const share *own, const feint_view *segments)
{
    int64_t first = 0;
    while (first < segments->rows && segment_at(segments, first).first + first < own->first)
        first++;
    int64_t end = first;
    while (end < segments->rows && segment_at(segments, end).first + end < own->end)
        end++;
    return (span){first, end - first};
}

/* Adds to part of a gradient's row, unless that gradient is not wanted. */
INLINE void accumulate_gradient(const feint_view *gradient, int64_t row, int64_t column,
                                int64_t count, vector x)
{
    if (gradient)
        accumulate(at(gradient, row, column), count, x);
}

/* Dropout at one rate. */
typedef struct dropout_rate {
    uint32_t threshold;
    float scale;
} dropout_rate;

INLINE dropout_rate dropout_rate_at(double rate)
{
    return (dropout_rate){feint_dropout_threshold(rate), (float)(1 / (1 - rate))};
}

INLINE vector drop(dropout_rate d, uint64_t key, int64_t first_lane, vector x)
{
    return choose(random_lanes(key, first_lane) < d.threshold, splat(0), x * d.scale);
}

#endif
