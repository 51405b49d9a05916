/* One thread's product: blocks of b that fit in the second-level cache, swept by rows of tiles. */
#include "cpu/tuned/multiply.h"

enum {
    FETCHING_ROWS = 6 * TILE_ROWS, /* their tiles take enough steps to fetch a block of f32 */
    SMALL_FACTOR = 48 * 1024,      /* floats that stay in the cache without being packed */
    THIN = 2,                      /* rows or columns so few that dot products beat packing */
};

typedef struct blocking {
    int64_t rows;
    int64_t row_unit;
    int64_t columns;
    int64_t cells;
} blocking;

/* Processors with AVX-512 have the larger caches. AMX is so fast that its a must stay there too. */
static const blocking for_vectors = {256 * TILE_ROWS, TILE_ROWS, LANES == 16 ? 128 : 64, 768};
static const blocking for_amx = {32 * AMX_SIDE, AMX_SIDE, 256, 256};

static const blocking *blocking_of(const product *p)
{
    return p->on_amx ? &for_amx : &for_vectors;
}

/* Odd in cache lines, so that the rows of a tile fall into different sets of the cache. */
static int64_t packed_stride(int64_t cells)
{
    return round_up(cells, 2 * LINE_FLOATS) + LINE_FLOATS;
}

static int64_t packed_b_floats(const product *p, int64_t cells)
{
    const int64_t columns = least_of(round_up(p->columns, TILE_COLUMNS), blocking_of(p)->columns);
    return columns * round_up(cells, LINE_FLOATS);
}

int64_t packing_floats(const product *p)
{
    const blocking *most = blocking_of(p);
    const int64_t cells = least_of(p->depth, most->cells);
    const int64_t rows = least_of(round_up(p->rows, most->row_unit), most->rows);
    return packed_b_floats(p, cells) + rows * packed_stride(cells);
}

INLINE void write_dot(const product *p, int64_t row, int64_t column, float sum)
{
    float *to = p->c + row * p->c_stride + column;
    *to = sum + (p->bias ? p->bias[column] : 0) + (p->adds ? *to : 0);
}

/* Goes along the longer side, a few of its lines at a time against one line of the shorter. */
static void multiply_by_dots(const product *p)
{
    const bool is_tall = p->rows >= p->columns;
    const factor many = is_tall ? p->a : p->b, few = is_tall ? p->b : p->a;
    const int64_t length = is_tall ? p->rows : p->columns, width = is_tall ? p->columns : p->rows;
    for (int64_t i = 0; i < length; i += DOTS)
        for (int64_t j = 0; j < width; j++) {
            const int64_t count = least_of(length - i, DOTS);
            const vector sums =
                dot_many_rows(few.data + j * few.stride, many.data + i * many.stride, many.stride,
                              count, p->depth);
            for (int64_t n = 0; n < count; n++)
                write_dot(p, is_tall ? i + n : j, is_tall ? j : i + n, sums[n]);
        }
}

/* Sets where the tiles find a, which they read in place unless it must be rounded or has a slow
 * layout. */
static void prepare_a(const product *p, tile *t, float *room)
{
    if (p->in_bf16 || (p->a.is_transposed && p->depth * p->a.stride > SMALL_FACTOR)) {
        const int64_t stride = packed_stride(t->cells);
        pack(&(packing){p->a, p->rows, p->depth, p->in_bf16 ? PAIRED_COLUMNS : NO_PAIRS, room,
                        stride, stride, 0});
        t->a = room, t->a_stride = stride, t->a_step = 1;
    } else if (p->a.is_transposed) {
        t->a = p->a.data, t->a_stride = 1, t->a_step = p->a.stride;
    } else {
        t->a = p->a.data, t->a_stride = p->a.stride, t->a_step = 1;
    }
}

static int64_t cells_in(const product *p)
{
    return p->in_bf16 ? divide_up(p->depth, 2) : p->depth;
}

/* The floats that each column of a packed b takes. */
static int64_t column_floats(const product *p)
{
    return p->on_amx ? round_up(cells_in(p), LANES) : cells_in(p);
}

static void pack_b(const product *p, float *room)
{
#ifdef WITH_AVX512
    if (p->on_amx) {
        pack_b_for_amx(p, column_floats(p), room);
        return;
    }
#endif
    pack(&(packing){p->b, p->depth, p->columns, p->in_bf16 ? PAIRED_ROWS : NO_PAIRS, room,
                    TILE_COLUMNS, TILE_COLUMNS, column_floats(p) * TILE_COLUMNS});
}

/* `p` lies within one slice of the depth. */
static float *in_packed_copy(const product *p)
{
    return p->packed_b.slice + p->packed_b.column * column_floats(p);
}

/* Sets where the tiles find b, and returns the distance from one tile's columns to the next's. */
static int64_t prepare_b(const product *p, tile *t, float *room)
{
    if (p->packed_b.slice) {
        room = in_packed_copy(p);
    } else if (!p->in_bf16 && !p->b.is_transposed && p->columns % LANES == 0 &&
               p->depth * p->b.stride <= SMALL_FACTOR) {
        t->b = p->b.data, t->b_stride = p->b.stride;
        return TILE_COLUMNS;
    } else {
        pack_b(p, room);
    }
    t->b = room, t->b_stride = TILE_COLUMNS;
    return column_floats(p) * TILE_COLUMNS;
}

/* The b of a slice's block that starts at this column. */
static lookahead lookahead_at(const product *slice, int64_t column)
{
    const int64_t columns = least_of(slice->columns - column, blocking_of(slice)->columns);
    const product p = product_block(slice, 0, slice->rows, column, columns);
    if (p.packed_b.slice)
        return (lookahead){in_packed_copy(&p), 1, columns * column_floats(&p), 0, 0};
    if (p.b.is_transposed)
        return (lookahead){p.b.data, columns, p.depth, p.b.stride, 0};
    return (lookahead){p.b.data, p.depth, columns, p.b.stride, 0};
}

/* `t` says where a is. The last rows of tiles fetch `next`: sooner, it would crowd this block out.
 */
static void multiply_block(const product *p, tile t, lookahead next, float *room)
{
    const int64_t panel_stride = prepare_b(p, &t, room);
#ifdef WITH_AVX512
    if (p->on_amx) {
        multiply_block_on_amx(p, t);
        return;
    }
#endif
    const int64_t fetching_rows = FETCHING_ROWS * (p->in_bf16 ? 2 : 1);
    const float *a = t.a, *b = t.b;
    for (int64_t r = 0; r < p->rows; r += t.rows) {
        const int64_t left = p->rows - r; /* a tile of one or two rows would starve the units */
        t.rows = left <= TILE_ROWS ? left : left <= TILE_ROWS + 2 ? left / 2 : TILE_ROWS;
        t.a = a + r * t.a_stride;
        if (left <= fetching_rows && next.rows > 0)
            t.ahead = next, next.rows = 0;
        for (int64_t c = 0; c < p->columns; c += TILE_COLUMNS) {
            t.columns = least_of(p->columns - c, TILE_COLUMNS);
            t.b = b + c / TILE_COLUMNS * panel_stride;
            t.bias = p->bias ? p->bias + c : NULL;
            t.c = p->c + r * p->c_stride + c;
            multiply_tile(&t);
        }
        finish_rows(p, r, t.rows);
    }
}

/* `p` is one slice of the depth, and `after` is the next, or NULL. */
static void multiply_slice(const product *p, const product *after, float *scratch)
{
    tile t = {
        .cells = cells_in(p), .c_stride = p->c_stride, .adds = p->adds, .in_bf16 = p->in_bf16};
    prepare_a(p, &t, scratch + packed_b_floats(p, t.cells));
    const int64_t width = blocking_of(p)->columns;
    for (int64_t c = 0; c < p->columns; c += width) {
        const product block = product_block(p, 0, p->rows, c, least_of(p->columns - c, width));
        lookahead next = {0};
        if (c + width < p->columns)
            next = lookahead_at(p, c + width);
        else if (after)
            next = lookahead_at(after, 0);
        multiply_block(&block, t, next, scratch);
    }
}

/* The size of the fewest equal pieces, in whole units, that are no larger than `most`. */
static int64_t even_piece(int64_t total, int64_t most, int64_t unit)
{
    return total <= most ? total : round_up(divide_up(total, divide_up(total, most)), unit);
}

/* The slice of the depth that starts at k; it is empty if k is the end. */
static product slice_at(const product *p, int64_t k)
{
    const int64_t per_cell = p->in_bf16 ? 2 : 1;
    product slice = *p;
    slice.depth = least_of(p->depth - k,
                           even_piece(p->depth, blocking_of(p)->cells * per_cell, 2 * LINE_FLOATS));
    if (slice.depth < p->depth - k)
        slice.then = NULL;
    if (k == 0 || slice.depth == 0)
        return slice;
    slice.a = factor_from(p->a, 0, k);
    slice.b = factor_from(p->b, k, 0);
    if (p->packed_b.slice)
        slice.packed_b.slice += k / per_cell * p->packed_b.columns;
    slice.bias = NULL;
    slice.adds = true;
    return slice;
}

int64_t packed_copy_floats(const product *p)
{
    return round_up(p->columns, TILE_COLUMNS) * column_floats(p);
}

void fill_packed_copy(const product *p)
{
    for (int64_t k = 0; k < p->depth;) {
        const product slice = slice_at(p, k);
        pack_b(&slice, in_packed_copy(&slice));
        k += slice.depth;
    }
}

bool goes_by_dots(const product *p)
{
    return p->depth == 0 || (p->b.is_transposed && least_of(p->rows, p->columns) <= THIN);
}

void multiply_alone(const product *p, float *scratch)
{
    if (goes_by_dots(p)) {
        multiply_by_dots(p);
        finish_rows(p, 0, p->rows);
        return;
    }
    const blocking *most = blocking_of(p);
    if (p->rows <= most->rows && p->depth <= most->cells) { /* spares a small product the cutting */
        multiply_slice(p, NULL, scratch);
        return;
    }
    const int64_t rows = even_piece(p->rows, most->rows, most->row_unit);
    for (int64_t r = 0; r < p->rows; r += rows) {
        const product band = product_block(p, r, least_of(p->rows - r, rows), 0, p->columns);
        product slice = slice_at(&band, 0);
        for (int64_t k = 0; k < p->depth;) {
            k += slice.depth;
            const product after = slice_at(&band, k);
            multiply_slice(&slice, k < p->depth ? &after : NULL, scratch);
            slice = after;
        }
    }
}
