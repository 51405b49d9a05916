/* The innermost loop of a product, compiled for each size of tile so that its sums are registers.
 */
#include "cpu/tuned/multiply.h"

/* Of the lookahead, in each step. A narrow tile's steps are short, and main memory could not give
 * each of them a line. */
enum { FETCHED_FLOATS = TILE_COLUMNS / 4 };

INLINE vector add_products(vector sum, vector a, vector b, bool in_bf16)
{
#ifdef WITH_AVX512
    if (in_bf16)
        return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
#else
    (void)in_bf16;
#endif
    return sum + a * b;
}

typedef vector tile_sums[TILE_ROWS][TILE_VECTORS];

/* With AVX-512, b streams from the second-level cache faster than Skylake fetches it unasked. */
INLINE void fetch_later_depth(const float *b, int vectors)
{
    enum { DEPTHS_AHEAD = 4 };
    UNROLLED
    for (int v = 0; v < vectors; v++)
        __builtin_prefetch(b + DEPTHS_AHEAD * TILE_COLUMNS + v * LANES, 0, 3);
}

INLINE void add_one_depth(tile_sums sums, const float *a, int64_t a_stride, const float *b,
                          int rows, int vectors, bool in_bf16)
{
    vector right[TILE_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        right[v] = load(b + v * LANES, LANES);
    UNROLLED
    for (int r = 0; r < rows; r++) {
        uint32_t cell; /* moved as bits, which a pair of bf16 must survive */
        memcpy(&cell, a + r * a_stride, sizeof cell);
        const vector left = in_bf16 ? (vector)((vector_bits){0} + cell) : splat(a[r * a_stride]);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[r][v] = add_products(sums[r][v], left, right[v], in_bf16);
    }
}

INLINE void write_sums(const tile *t, tile_sums sums, int rows, int vectors)
{
    float *c = t->c;
    const float *bias = t->bias;
    const int64_t stride = t->c_stride, last = t->columns - (vectors - 1) * LANES;
    const bool adds = t->adds;
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        const int64_t count = v == vectors - 1 ? last : LANES;
        const vector shift = bias ? load(bias + v * LANES, count) : splat(0);
        UNROLLED
        for (int r = 0; r < rows; r++) {
            float *to = c + r * stride + v * LANES;
            store(to, count, sums[r][v] + (adds ? load(to, count) + shift : shift));
        }
    }
}

INLINE void multiply_sized_tile(tile *t, int rows, int vectors, bool in_bf16)
{
    tile_sums sums;
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            sums[r][v] = splat(0);
            __builtin_prefetch(t->c + r * t->c_stride + v * LANES, 1, 2);
        }
    }
    const float *a = t->a, *b = t->b;
    const int64_t a_stride = t->a_stride, a_step = t->a_step, b_stride = t->b_stride;
    lookahead *ahead = &t->ahead;
    for (int64_t left = t->cells; left > 0;) {
        /* Each step fetches a little, as far as the row goes; with nothing to fetch, b's own. */
        const float *line = b;
        int64_t steps = left, line_step = 0;
        if (ahead->rows > 0) {
            line = ahead->row + ahead->column;
            line_step = FETCHED_FLOATS;
            steps = least_of(left, divide_up(ahead->width - ahead->column, FETCHED_FLOATS));
            ahead->column += steps * FETCHED_FLOATS;
            if (ahead->column >= ahead->width && --ahead->rows > 0) {
                ahead->column = 0;
                ahead->row += ahead->stride;
            }
        }
        for (left -= steps; steps > 0; steps--, a += a_step, b += b_stride, line += line_step) {
            __builtin_prefetch(line, 0, 2);
            if (LANES == 16 && !in_bf16)
                fetch_later_depth(b, vectors);
            add_one_depth(sums, a, a_stride, b, rows, vectors, in_bf16);
        }
    }
    write_sums(t, sums, rows, vectors);
}

#define TILE_FUNCTION(rows, vectors, in_bf16)                                                      \
    static void tile_##rows##_##vectors##_##in_bf16(tile *t)                                       \
    {                                                                                              \
        multiply_sized_tile(t, rows, vectors, in_bf16);                                            \
    }
#define TILE_ENTRY(rows, vectors, in_bf16)                                                         \
    [in_bf16][(vectors)-1][(rows)-1] = tile_##rows##_##vectors##_##in_bf16,

/* clang-format off */
#define EACH_HEIGHT(f, ...) \
    f(1, __VA_ARGS__) f(2, __VA_ARGS__) f(3, __VA_ARGS__) \
    f(4, __VA_ARGS__) f(5, __VA_ARGS__) f(6, __VA_ARGS__)
#ifdef WITH_AVX512
#define EACH_TILE(f) \
    EACH_HEIGHT(f, 1, 0) EACH_HEIGHT(f, 2, 0) EACH_HEIGHT(f, 3, 0) EACH_HEIGHT(f, 4, 0) \
    EACH_HEIGHT(f, 1, 1) EACH_HEIGHT(f, 2, 1) EACH_HEIGHT(f, 3, 1) EACH_HEIGHT(f, 4, 1)
#else
#define EACH_TILE(f) EACH_HEIGHT(f, 1, 0) EACH_HEIGHT(f, 2, 0)
#endif
/* clang-format on */

EACH_TILE(TILE_FUNCTION)

void multiply_tile(tile *t)
{
    static void (*const sized[2][TILE_VECTORS][TILE_ROWS])(tile *) = {EACH_TILE(TILE_ENTRY)};
    sized[t->in_bf16][(t->columns - 1) / LANES][t->rows - 1](t);
}
