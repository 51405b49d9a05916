/* Matrix products, built from tiles of c that fit in the vector registers.
 *
 * The depth is counted in cells of 32 bits: one f32, or two bf16 of successive depths. So both
 * precisions share their packing and their loops, and differ in one instruction. AMX takes the same
 * cells, in tiles of its own. */
#ifndef TUNED_MULTIPLY_H
#define TUNED_MULTIPLY_H

#include "cpu/product.h"
#include "cpu/tuned/tuned.h"

#define multiply_tile TUNED(multiply_tile)
#define multiply_block_on_amx TUNED(multiply_block_on_amx)
#define pack_b_for_amx TUNED(pack_b_for_amx)
#define finish_rows TUNED(finish_rows)
#define pack TUNED(pack)
#define packed_copy_floats TUNED(packed_copy_floats)
#define fill_packed_copy TUNED(fill_packed_copy)
#define goes_by_dots TUNED(goes_by_dots)
#define packing_floats TUNED(packing_floats)
#define multiply_alone TUNED(multiply_alone)
#define multiply_shared TUNED(multiply_shared)

enum {
    TILE_ROWS = 6,
    TILE_VECTORS = LANES == 16 ? 4 : 2, /* AVX-512 has 32 registers, and the others have 16 */
    TILE_COLUMNS = TILE_VECTORS * LANES,
    AMX_SIDE = 32, /* the matrix unit's tiles are square */
};

/* Memory that will be packed next. Tiles fetch it into the cache bit by bit as they go, so
 * that weights arrive from main memory while the arithmetic is busy. */
typedef struct lookahead {
    const float *row;
    int64_t rows;
    int64_t width;
    int64_t stride;
    int64_t column;
} lookahead;

/* Cell (r, k) of a is a[r * a_stride + k * a_step]. Rows of b can be read in whole vectors. */
typedef struct tile {
    int64_t rows;    /* 1 to TILE_ROWS */
    int64_t columns; /* 1 to TILE_COLUMNS */
    int64_t cells;
    const float *a;
    int64_t a_stride;
    int64_t a_step;
    const float *b;
    int64_t b_stride;
    const float *bias;
    float *c;
    int64_t c_stride;
    bool adds;
    bool in_bf16;
    lookahead ahead;
} tile;

void multiply_tile(tile *t);

/* With AVX-512 only. `t` says where a and b are packed, with room for whole squares. */
void multiply_block_on_amx(const product *p, tile t);
void pack_b_for_amx(const product *p, int64_t cells, float *room);

/* Applies the product's epilogue, if it has one, to rows whose sums are complete. */
void finish_rows(const product *p, int64_t first, int64_t count);

/* A copy of a factor's first [rows, columns] elements as cells, whose rows are padded with zeros to
 * whole vectors. Cell (r, c) goes to to[r * stride + c % panel + c / panel * panel_stride]. */
typedef struct packing {
    factor from;
    int64_t rows;
    int64_t columns;
    enum { NO_PAIRS, PAIRED_ROWS, PAIRED_COLUMNS } pairs; /* which two elements make a bf16 cell */
    float *to;
    int64_t stride;
    int64_t panel; /* a multiple of LANES */
    int64_t panel_stride;
} packing;

void pack(const packing *p);

/* Whether the product is so thin that it reads b in place. */
bool goes_by_dots(const product *p);

/* The size of `packed_b`, and the packing of p's columns into it. */
int64_t packed_copy_floats(const product *p);
void fill_packed_copy(const product *p);

/* The scratch memory that `multiply_alone` needs for this product, or a smaller one. */
int64_t packing_floats(const product *p);

/* On the calling thread, from within a kernel. */
void multiply_alone(const product *p, float *scratch);

/* On as many threads as it is worth. */
feint_status multiply_shared(cpu_device *device, const product *p);

#endif
