/* A block's product on AMX, Intel's matrix unit. Its eight registers have 16 x 16 cells each: four
 * hold a square of c, two hold that square's rows of a, and two its columns of b. */
#include "cpu/tuned/multiply.h"

#ifdef WITH_AVX512
#include "cpu/amx_registers.h"

typedef float square[AMX_SIDE][AMX_SIDE];

/* GCC's intrinsics do not tell it which memory they touch. */
INLINE void order_memory(void)
{
    __asm__ volatile("" : : : "memory");
}

/* Panels of one register's width, so that each load of b is contiguous. */
void pack_b_for_amx(const product *p, int64_t cells, float *room)
{
    pack(&(packing){p->b, p->depth, p->columns, PAIRED_ROWS, room, LANES, LANES, cells * LANES});
    for (int64_t c = 0; c < p->columns; c += LANES)
        for (int64_t k = divide_up(p->depth, 2); k < cells; k++)
            store(room + c * cells + k * LANES, LANES, splat(0));
}

/* A few rows of c for each step along the depth, so that they have arrived when the sums have. */
INLINE void fetch_c(const tile *t, int64_t step)
{
    enum { ROWS_A_STEP = 2 };
    for (int64_t r = step * ROWS_A_STEP; r < least_of((step + 1) * ROWS_A_STEP, t->rows); r++) {
        __builtin_prefetch(t->c + r * t->c_stride, 1, 2);
        __builtin_prefetch(t->c + r * t->c_stride + t->columns - 1, 1, 2);
    }
}

/* A square at the edge is computed whole. Its spare rows and columns come from whatever the packing
 * room held, and are never written. */
INLINE void multiply_square(const tile *t, square sums)
{
    const int64_t a_bytes = t->a_stride * (int64_t)sizeof(float), cells = t->cells;
    const float *upper = t->a, *lower = upper + LANES * t->a_stride;
    const float *left = t->b, *right = left + LANES * cells;
    order_memory();
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (int64_t k = 0; k < cells; k += LANES) {
        _tile_loadd(4, upper + k, a_bytes);
        _tile_stream_loadd(6, left + k * LANES, sizeof(vector));
        _tile_dpbf16ps(0, 4, 6);
        _tile_stream_loadd(7, right + k * LANES, sizeof(vector));
        _tile_dpbf16ps(1, 4, 7);
        _tile_loadd(5, lower + k, a_bytes);
        _tile_dpbf16ps(2, 5, 6);
        _tile_dpbf16ps(3, 5, 7);
        fetch_c(t, k / LANES);
    }
    _tile_stored(0, &sums[0][0], sizeof sums[0]);
    _tile_stored(1, &sums[0][LANES], sizeof sums[0]);
    _tile_stored(2, &sums[LANES][0], sizeof sums[0]);
    _tile_stored(3, &sums[LANES][LANES], sizeof sums[0]);
    order_memory();
}

INLINE void write_square(const tile *t, square sums)
{
    const int64_t rows = t->rows, stride = t->c_stride;
    const bool adds = t->adds;
    FOR_EACH_VECTOR (at, count, t->columns) {
        const vector shift = t->bias ? load(t->bias + at, count) : splat(0);
        float *to = t->c + at;
        for (int64_t r = 0; r < rows; r++, to += stride)
            store(to, count, load(&sums[r][at], LANES) + (adds ? load(to, count) + shift : shift));
    }
}

void multiply_block_on_amx(const product *p, tile t)
{
    t.cells = round_up(t.cells, LANES);
    _Alignas(sizeof(vector)) square sums;
    const float *a = t.a, *b = t.b;
    amx_shape_registers();
    for (int64_t r = 0; r < p->rows; r += AMX_SIDE) {
        t.rows = least_of(p->rows - r, AMX_SIDE);
        for (int64_t c = 0; c < p->columns; c += AMX_SIDE) {
            t.columns = least_of(p->columns - c, AMX_SIDE);
            t.a = a + r * t.a_stride;
            t.b = b + c * t.cells;
            t.bias = p->bias ? p->bias + c : NULL;
            t.c = p->c + r * p->c_stride + c;
            multiply_square(&t, sums);
            write_square(&t, sums);
        }
        finish_rows(p, r, t.rows);
    }
    _tile_release();
}

#endif
