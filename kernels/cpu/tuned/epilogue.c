/* A product's epilogue, applied to a row of tiles while it is still in the first-level cache. */
#include "cpu/tuned/activations.h"
#include "cpu/tuned/multiply.h"

enum { SWISH = -1 }; /* beside FEINT_TANH and the others */

/* The rows of a gate or a residual are short and far apart, so the processor does not foresee them.
 * `x` may be NULL. */
INLINE void fetch_row(const float *x, int64_t start, int64_t columns)
{
    for (int64_t c = 0; x && c < columns; c += LINE_FLOATS)
        __builtin_prefetch(x + start + c, 0, 2);
}

INLINE void finish_rows_with(const product *p, int64_t first, int64_t count, int64_t function)
{
    const epilogue then = *p->then;
    const int64_t columns = p->columns;
    for (int64_t r = first; r < first + count; r++) {
        float *row = p->c + r * p->c_stride;
        const int64_t start = row - then.whole;
        if (r + TILE_ROWS < p->rows) {
            fetch_row(then.gate, start + TILE_ROWS * p->c_stride, columns);
            fetch_row(then.residual, start + TILE_ROWS * p->c_stride, columns);
        }
        FOR_EACH_VECTOR (c, n, columns) {
            vector x = load(row + c, n);
            if (then.before)
                store(then.before + start + c, n, x);
            x = function == SWISH ? x * swish_gate(x, then.linear, then.cubic)
                                  : value_of(function, x, 1, 0);
            if (then.gate)
                x *= load(then.gate + start + c, n);
            if (then.residual)
                x += load(then.residual + start + c, n);
            store(row + c, n, x);
        }
    }
}

/* The functions that large layers use get loops of their own. */
void finish_rows(const product *p, int64_t first, int64_t count)
{
    if (!p->then)
        return;
    if (p->then->linear != 0)
        finish_rows_with(p, first, count, SWISH);
    else if (p->then->function == FEINT_GELU)
        finish_rows_with(p, first, count, FEINT_GELU);
    else
        finish_rows_with(p, first, count, p->then->function);
}
