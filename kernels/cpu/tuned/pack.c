/* Copies of a product's factors, in the order and the precision in which tiles read them. */
#include "cpu/tuned/multiply.h"

/* A factor as it lies in memory, where a line is contiguous. */
typedef struct source {
    const float *data;
    int64_t stride;
    int64_t lines;
    int64_t length;
} source;

typedef enum pairing { SINGLY, ALONG_LINES, ACROSS_LINES } pairing;

INLINE vector load_or_zero(source s, int64_t line, int64_t at, bool is_inside)
{
    if (is_inside)
        return load(s.data + line * s.stride + at, LANES);
    if (line >= s.lines || at >= s.length)
        return splat(0);
    return load(s.data + line * s.stride + at, s.length - at);
}

/* A vector of cells; `line` and `at` count cells. `is_inside` promises that it needs no padding. */
INLINE vector load_cells(source s, int64_t line, int64_t at, pairing pairs, bool is_inside)
{
#ifdef WITH_AVX512
    if (pairs == ALONG_LINES)
        return (vector)_mm512_cvtne2ps_pbh(load_or_zero(s, line, 2 * at + LANES, is_inside),
                                           load_or_zero(s, line, 2 * at, is_inside));
    if (pairs == ACROSS_LINES) {
        const __m512bh halves = _mm512_cvtne2ps_pbh(load_or_zero(s, 2 * line + 1, at, is_inside),
                                                    load_or_zero(s, 2 * line, at, is_inside));
        const vector_bits by_turns = lane_numbers() | (lane_numbers() + LANES) << 16;
        return (vector)_mm512_permutexvar_epi16((__m512i)by_turns, (__m512i)halves);
    }
#else
    (void)pairs;
#endif
    return load_or_zero(s, line, at, is_inside);
}

/* Up to LANES lines of cells, one vector wide; `rows` of them are kept, after any transposition. */
INLINE void pack_square(source s, int64_t line, int64_t at, pairing pairs, bool transposes,
                        bool is_inside, float *to, int64_t stride, int64_t rows)
{
    vector square[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++)
        square[i] = load_cells(s, line + i, at, pairs, is_inside);
    if (transposes)
        transpose(square);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        if (is_inside || i < rows)
            store(to + i * stride, LANES, square[i]);
}

/* Always goes along the source's lines, which the processor's own prefetching follows. */
INLINE void pack_as(const packing *p, pairing pairs, bool transposes)
{
    const source s = {p->from.data, p->from.stride, transposes ? p->columns : p->rows,
                      transposes ? p->rows : p->columns};
    const int64_t per_line = pairs == ACROSS_LINES ? 2 : 1, per_at = pairs == ALONG_LINES ? 2 : 1;
    const int64_t lines = divide_up(s.lines, per_line), length = divide_up(s.length, per_at);
    const int64_t stride = p->stride, rows = transposes ? length : lines;
    const uint32_t panel = (uint32_t)p->panel;
    for (int64_t line = 0; line < lines; line += LANES)
        for (int64_t at = 0; at < length; at += LANES) {
            const int64_t row = transposes ? at : line;
            const uint32_t column = (uint32_t)(transposes ? line : at);
            float *to = p->to + row * stride + column % panel + column / panel * p->panel_stride;
            if ((line + LANES) * per_line <= s.lines && (at + LANES) * per_at <= s.length)
                pack_square(s, line, at, pairs, transposes, true, to, stride, LANES);
            else
                pack_square(s, line, at, pairs, transposes, false, to, stride, rows - row);
        }
}

INLINE void pack_paired(const packing *p, pairing pairs)
{
    if (p->from.is_transposed)
        pack_as(p, pairs, true);
    else
        pack_as(p, pairs, false);
}

void pack(const packing *p)
{
    if (LANES < 16 || p->pairs == NO_PAIRS)
        pack_paired(p, SINGLY);
    else if ((p->pairs == PAIRED_ROWS) == p->from.is_transposed)
        pack_paired(p, ALONG_LINES);
    else
        pack_paired(p, ACROSS_LINES);
}
