/* The operation that multiplies: it chooses a method by shape, and gives each thread a block of c.
 */
#include <stdatomic.h>

#include "cpu/onednn.h"
#include "cpu/tuned/multiply.h"

enum {
    PRODUCTS_PER_ELEMENT = 24, /* multiply-adds that take as long as an element of a simple pass */
    LEAST_BF16_SIDE = 8,       /* below this, rounding costs more than it saves */
    FEW_ROWS = 96,
    LARGE_FACTOR = 128 * 1024,
};

typedef struct grid {
    const product *whole;
    int64_t down;
    int64_t across;
    bool uses_onednn;
    atomic_bool *has_failed;
} grid;

/* Each thread reads its rows of a and its columns of b, so blocks should be near to square. */
static void cut_into_blocks(grid *g, int64_t threads)
{
    int64_t least_read = INT64_MAX;
    for (int64_t down = 1; down <= threads; down++) {
        const int64_t across = threads / down;
        const int64_t read = g->whole->rows / down + g->whole->columns / across;
        if (down * across == threads && read < least_read)
            least_read = read, g->down = down, g->across = across;
    }
}

static void multiply_share(const feint_call *call, const share *own)
{
    (void)call;
    const grid *g = own->context;
    const product *whole = g->whole;
    const int64_t rows = divide_up(whole->rows, g->down);
    const int64_t columns = round_up(divide_up(whole->columns, g->across), LINE_FLOATS);
    for (int64_t i = own->first; i < own->end; i++) {
        const int64_t r = i / g->across * rows, c = i % g->across * columns;
        if (r >= whole->rows || c >= whole->columns)
            continue;
        const product block = product_block(whole, r, least_of(whole->rows - r, rows), c,
                                            least_of(whole->columns - c, columns));
        if (!g->uses_onednn) {
            multiply_alone(&block, own->scratch);
            continue;
        }
        if (!onednn_multiply(&block))
            atomic_store(g->has_failed, true);
        for (int64_t row = 0; row < block.rows && block.bias; row++)
            add_row(block.c + row * block.c_stride, block.bias, block.columns);
    }
}

static int64_t shortest_side(const product *p)
{
    return least_of(least_of(p->rows, p->columns), p->depth);
}

/* As measured: oneDNN is ahead where a few rows meet a large b that it can read in place. On large
 * products the AVX-512 tiles are ahead on Zen 5, and about level on Ice Lake. With narrower vectors
 * the two are level, and oneDNN knows more processors. */
static bool suits_onednn(const product *p)
{
    if (p->in_bf16 || p->columns * p->depth < LARGE_FACTOR)
        return false;
    if (p->rows <= FEW_ROWS)
        return !p->a.is_transposed && !p->b.is_transposed;
    return LANES < 16 && shortest_side(p) > FEW_ROWS;
}

feint_status multiply_shared(cpu_device *device, const product *p)
{
    if (p->rows == 0 || p->columns == 0)
        return FEINT_OK;
    atomic_bool has_failed = false;
    grid g = {.whole = p, .down = 1, .across = 1, .has_failed = &has_failed};
    g.uses_onednn = device->has_onednn && suits_onednn(p);

    /* With few rows, the time goes into reading b; with few columns, into reading a. */
    const int64_t columns = p->columns < PRODUCTS_PER_ELEMENT ? PRODUCTS_PER_ELEMENT : p->columns;
    const int64_t cost = (p->rows + TILE_ROWS) * columns * p->depth / PRODUCTS_PER_ELEMENT;
    cut_into_blocks(&g, threads_for(device, cost));
    const work job = {.kernel = multiply_share,
                      .items = g.down * g.across,
                      .cost = cost,
                      .scratch = packing_floats(p),
                      .context = &g};
    static const feint_call no_call = {.size = sizeof no_call};
    FEINT_TRY(share_work(device, &no_call, &job));
    if (atomic_load(&has_failed))
        return feint_fail(device->host, FEINT_FAILED, "oneDNN failed to multiply two matrices");
    return FEINT_OK;
}

static feint_status matmul(void *self, const feint_call *call)
{
    cpu_device *device = self;
    const feint_view *a = call->in[0], *b = call->in[1], *c = call->out[0];
    product p = {.rows = c->rows,
                 .columns = c->columns,
                 .depth = call->integer[0] ? a->rows : a->columns,
                 .a = {a->data, a->stride, call->integer[0] != 0},
                 .b = {b->data, b->stride, call->integer[1] != 0},
                 .bias = call->in[2] ? call->in[2]->data : NULL,
                 .c = c->data,
                 .c_stride = c->stride,
                 .adds = call->integer[2] != 0};
    p.in_bf16 = device->rounds_to_bf16 && shortest_side(&p) >= LEAST_BF16_SIDE;
    p.on_amx = p.in_bf16 && device->has_amx;
    return multiply_shared(device, &p);
}

const feint_operation TUNED(products)[] = {OPERATION(FEINT_OP_MATMUL, matmul, NULL), {0}};
