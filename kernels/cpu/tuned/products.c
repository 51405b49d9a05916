/* The operations that multiply, which give each thread a block of c. */
#include "cpu/tuned/multiply.h"

enum {
    PRODUCTS_PER_ELEMENT = 24, /* multiply-adds that take as long as an element of a simple pass */
    LEAST_BF16_SIDE = 8,       /* below this, rounding costs more than it saves */
};

static const feint_call no_call = {.size = sizeof no_call};

typedef struct grid {
    const product *whole;
    int64_t down;
    int64_t across;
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
    const int64_t columns = round_up(divide_up(whole->columns, g->across), TILE_COLUMNS);
    for (int64_t i = own->first; i < own->end; i++) {
        const int64_t r = i / g->across * rows, c = i % g->across * columns;
        if (r >= whole->rows || c >= whole->columns)
            continue;
        const product block = product_block(whole, r, least_of(whole->rows - r, rows), c,
                                            least_of(whole->columns - c, columns));
        multiply_alone(&block, own->scratch);
    }
}

feint_status multiply_shared(cpu_device *device, const product *p)
{
    if (p->rows == 0 || p->columns == 0)
        return FEINT_OK;
    grid g = {.whole = p, .down = 1, .across = 1};

    /* With few rows, the time goes into reading b; with few columns, into reading a. */
    const int64_t columns = p->columns < PRODUCTS_PER_ELEMENT ? PRODUCTS_PER_ELEMENT : p->columns;
    const int64_t cost = (p->rows + TILE_ROWS) * columns * p->depth / PRODUCTS_PER_ELEMENT;
    cut_into_blocks(&g, threads_for(device, cost));
    const work job = {.kernel = multiply_share,
                      .items = g.down * g.across,
                      .cost = cost,
                      .scratch = packing_floats(p),
                      .context = &g};
    return share_work(device, &no_call, &job);
}

static void packing_share(const feint_call *call, const share *own)
{
    (void)call;
    const product *whole = own->context;
    const int64_t first = own->first * TILE_COLUMNS;
    const product part = product_block(whole, 0, whole->rows, first,
                                       least_of(own->end * TILE_COLUMNS, whole->columns) - first);
    fill_packed_copy(&part);
}

/* Tiles add in the same order with a packed copy and without, so no result depends on having one.
 */
static feint_status multiply_by_weight(cpu_device *device, product *p, uint64_t version)
{
    packed_weight *copy = NULL;
    if (!goes_by_dots(p))
        copy = packed_weights_use(&device->weights, p, version, packed_copy_floats(p));
    const bool reads_b = !copy || !copy->is_current;
    if (copy) {
        const int64_t tiles = divide_up(p->columns, TILE_COLUMNS);
        p->packed_b = (packed_place){copy->cells, tiles * TILE_COLUMNS, 0};
        const work job = {
            .kernel = packing_share, .items = tiles, .cost = p->depth * p->columns, .context = p};
        if (!copy->is_current)
            FEINT_TRY(share_work(device, &no_call, &job));
        copy->is_current = true;
    }
    FEINT_TRY(multiply_shared(device, p));
    if (reads_b && version > 0)
        packed_weights_unload(&device->weights, p);
    return FEINT_OK;
}

static int64_t shortest_side(const product *p)
{
    return least_of(least_of(p->rows, p->columns), p->depth);
}

static float *floats_or_null(const feint_view *view)
{
    return view ? view->data : NULL;
}

static feint_status multiply_views(cpu_device *device, const feint_call *call, const epilogue *then)
{
    const feint_view *a = call->in[0], *b = call->in[1], *c = call->out[0];
    product p = {.rows = c->rows,
                 .columns = c->columns,
                 .depth = call->integer[0] ? a->rows : a->columns,
                 .a = {a->data, a->stride, call->integer[0] != 0},
                 .b = {b->data, b->stride, call->integer[1] != 0},
                 .bias = floats_or_null(call->in[2]),
                 .c = c->data,
                 .c_stride = c->stride,
                 .then = then,
                 .adds = call->integer[2] != 0};
    p.in_bf16 = device->rounds_to_bf16 && shortest_side(&p) >= LEAST_BF16_SIDE;
    p.on_amx = p.in_bf16 && device->has_amx;
    return multiply_by_weight(device, &p, b->version);
}

static feint_status matmul(void *self, const feint_call *call)
{
    return multiply_views(self, call, NULL);
}

static feint_status linear(void *self, const feint_call *call)
{
    const epilogue then = {.whole = call->out[0]->data,
                           .before = floats_or_null(call->out[1]),
                           .function = call->integer[3],
                           .linear = (float)call->real[0],
                           .cubic = (float)call->real[1],
                           .gate = floats_or_null(call->in[3]),
                           .residual = floats_or_null(call->in[4])};
    return multiply_views(self, call, &then);
}

const feint_operation TUNED(products)[] = {
    OPERATION(FEINT_OP_MATMUL, matmul, NULL),
    OPERATION(FEINT_OP_LINEAR, linear, NULL),
    {0},
};
