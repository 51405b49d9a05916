/* Self-attention, one head of a block of queries at a time, so that its weights never leave the
 * cache. The backward pass computes them again. */
#include "cpu/tuned/masks.h"
#include "cpu/tuned/multiply.h"

enum { QUERIES, KEYS, VALUES, SEGMENTS, SIGHT, DRAWS, STARTS = VALUES };

/* The most queries in a block. */
enum { BLOCK = 32 * TILE_ROWS };

typedef struct head {
    const feint_call *call;
    int64_t segment;
    int64_t first;      /* token of the segment */
    int64_t length;     /* of the segment */
    span queries, keys; /* the block and the tokens that it may see, within the segment */
    int64_t number;
    int64_t width;
    float scale;

    /* Each is [queries, keys], with rows `stride` apart. */
    int64_t stride;
    float *masks; /* the same for every head */
    float *weights;
    float *slopes;
    float *packing;
} head;

enum { GRIDS = 3 };

static factor part_of(const head *h, const feint_view *view, span tokens, bool is_transposed)
{
    return (factor){.data = at(view, h->first + tokens.first, head_start(h->call, view, h->number)),
                    .stride = view->stride,
                    .is_transposed = is_transposed};
}

/* grid = left right', for the queries' rows of `left` and the keys' rows of `right` */
static void compare_tokens(const head *h, float *grid, const feint_view *left,
                           const feint_view *right)
{
    const product p = {.rows = h->queries.count,
                       .columns = h->keys.count,
                       .depth = h->width,
                       .a = part_of(h, left, h->queries, false),
                       .b = part_of(h, right, h->keys, true),
                       .c = grid,
                       .c_stride = h->stride};
    multiply_alone(&p, h->packing);
}

/* to (+)= grid from, unless `to` is NULL. Only gradients are added to. */
static void mix_tokens(const head *h, const feint_view *to, const float *grid, bool is_transposed,
                       const feint_view *from)
{
    if (!to)
        return;
    const span written = is_transposed ? h->keys : h->queries;
    const span read = is_transposed ? h->queries : h->keys;
    const product p = {.rows = written.count,
                       .columns = h->width,
                       .depth = read.count,
                       .a = {grid, h->stride, is_transposed},
                       .b = part_of(h, from, read, false),
                       .c = at(to, h->first + written.first, head_start(h->call, to, h->number)),
                       .c_stride = to->stride,
                       .adds = to != h->call->out[0]};
    multiply_alone(&p, h->packing);
}

/* Turns a row of products into the softmax of what the query sees, and returns its log-sum-exp. */
static float soften(const head *h, int64_t query)
{
    return masked_softmax(h->weights + query * h->stride, h->masks + query * h->stride,
                          h->keys.count, h->scale);
}

static void drop_row(const head *h, float *grid, int64_t query)
{
    const feint_call *call = h->call;
    if (call->real[0] <= 0)
        return;
    const dropout_rate d = dropout_rate_at(call->real[0]);
    const uint64_t key = dropout_key(call, call->in[DRAWS], h->first + h->queries.first + query);
    const int64_t first_lane = h->number * LANES_PER_HEAD + h->keys.first;
    float *row = grid + query * h->stride;
    FOR_EACH_VECTOR (k, n, h->keys.count)
        store(row + k, LANES, drop(d, key, first_lane + k, load(row + k, n)));
}

static void forward_head(const head *h)
{
    const feint_call *call = h->call;
    compare_tokens(h, h->weights, call->in[QUERIES], call->in[KEYS]);
    for (int64_t i = 0; i < h->queries.count; i++) {
        *at(call->out[1], h->first + h->queries.first + i, h->number) = soften(h, i);
        drop_row(h, h->weights, i);
    }
    mix_tokens(h, call->out[0], h->weights, false, call->in[VALUES]);
}

static void backward_head(const head *h)
{
    const feint_call *call = h->call;
    compare_tokens(h, h->weights, call->in[QUERIES], call->in[KEYS]);
    compare_tokens(h, h->slopes, call->out_gradient, call->in[VALUES]);
    for (int64_t i = 0; i < h->queries.count; i++) {
        const float *weights = h->weights + i * h->stride;
        float *slopes = h->slopes + i * h->stride;
        soften(h, i);
        drop_row(h, h->slopes, i);
        const float expected = dot_rows(weights, slopes, h->keys.count);
        FOR_EACH_VECTOR (k, n, h->keys.count)
            store(slopes + k, LANES,
                  load(weights + k, n) * (load(slopes + k, n) - expected) * h->scale);
        drop_row(h, h->weights, i);
    }
    mix_tokens(h, call->in_gradient[QUERIES], h->slopes, false, call->in[KEYS]);
    mix_tokens(h, call->in_gradient[KEYS], h->slopes, true, call->in[QUERIES]);
    mix_tokens(h, call->in_gradient[VALUES], h->weights, true, call->out_gradient);
}

/* Where the score of the ith query on the jth key lies in a view of all the pairs. */
static float *pair_at(const head *h, const feint_view *pairs, int64_t i, int64_t j)
{
    const int64_t start = integer_at(h->call->in[STARTS], h->segment, 0);
    return at(pairs, start + (h->queries.first + i) * h->length + h->keys.first + j, h->number);
}

static void forward_scores(const head *h)
{
    compare_tokens(h, h->weights, h->call->in[QUERIES], h->call->in[KEYS]);
    for (int64_t i = 0; i < h->queries.count; i++)
        for (int64_t j = 0, k = i * h->stride; j < h->keys.count; j++, k++)
            *pair_at(h, h->call->out[0], i, j) =
                h->masks[k] < 0 ? FEINT_LOG_ZERO : h->weights[k] * h->scale;
}

static void backward_scores(const head *h)
{
    const feint_call *call = h->call;
    for (int64_t i = 0; i < h->queries.count; i++)
        for (int64_t j = 0, k = i * h->stride; j < h->keys.count; j++, k++)
            h->slopes[k] = h->masks[k] < 0 ? 0 : *pair_at(h, call->out_gradient, i, j) * h->scale;
    mix_tokens(h, call->in_gradient[QUERIES], h->slopes, false, call->in[KEYS]);
    mix_tokens(h, call->in_gradient[KEYS], h->slopes, true, call->in[QUERIES]);
}

typedef void head_pass(const head *h);

static void run_block(head *h, head_pass *pass, float *scratch)
{
    const feint_call *call = h->call;
    /* The scores of unseen tokens are written too. */
    h->keys = pass == forward_scores ? (span){0, h->length}
                                     : tokens_in_reach(call, h->queries, h->length);
    h->stride = round_up(h->keys.count, LINE_FLOATS);
    h->masks = scratch;
    h->weights = h->masks + h->queries.count * h->stride;
    h->slopes = h->weights + h->queries.count * h->stride;
    h->packing = h->slopes + h->queries.count * h->stride;
    fill_masks(call, h->first, h->queries, h->keys, h->masks, h->stride);
    for (h->number = 0; h->number < call->integer[1]; h->number++)
        pass(h);
}

/* A block goes to the thread that has its first query. Going backward, a segment's blocks add to
 * the same rows, so they stay together. */
static void heads_share(const feint_call *call, const share *own)
{
    head h = {.call = call, .width = call->in[QUERIES]->columns / call->integer[1]};
    h.scale = 1 / sqrtf((float)h.width);
    head_pass *const *pass = own->context;
    for (h.segment = 0; h.segment < call->in[SEGMENTS]->rows; h.segment++) {
        const feint_segment segment = segment_at(call->in[SEGMENTS], h.segment);
        h.first = segment.first;
        h.length = segment.count;
        for (int64_t i = 0; i < h.length; i += BLOCK) {
            const int64_t item = h.first + (call->out_gradient ? 0 : i);
            h.queries = (span){i, least_of(h.length - i, BLOCK)};
            if (item >= own->first && item < own->end)
                run_block(&h, *pass, own->scratch);
        }
    }
}

static feint_status for_each_head(void *self, const feint_call *call, head_pass *pass)
{
    const feint_view *segments = call->in[SEGMENTS];
    int64_t longest = 0;
    for (int64_t s = 0; s < segments->rows; s++)
        if (segment_at(segments, s).count > longest)
            longest = segment_at(segments, s).count;
    const int64_t side = longest + call->in[QUERIES]->columns / call->integer[1];
    const work job = {
        .kernel = heads_share,
        .context = &pass,
        .items = call->in[QUERIES]->rows,
        .cost = elements_of(call->in[QUERIES]) * (4 + longest / 8),
        .scratch = GRIDS * least_of(longest, BLOCK) * round_up(longest, LINE_FLOATS) +
                   packing_floats(&(product){.rows = longest, .columns = side, .depth = side})};
    return share_work(self, call, &job);
}

static feint_status self_attention(void *self, const feint_call *call)
{
    return for_each_head(self, call, call->out_gradient ? backward_head : forward_head);
}

static feint_status self_scores(void *self, const feint_call *call)
{
    return for_each_head(self, call, call->out_gradient ? backward_scores : forward_scores);
}

const feint_operation TUNED(self_attention)[] = {
    OPERATION(FEINT_OP_SELF_ATTENTION, self_attention, self_attention),
    OPERATION(FEINT_OP_SELF_ATTENTION_2, self_attention, self_attention),
    OPERATION(FEINT_OP_SELF_SCORES, self_scores, self_scores),
    {0},
};
