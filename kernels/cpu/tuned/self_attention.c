/* Self-attention, one head of one segment at a time, so that its weights never leave the cache.
 * The backward pass computes them again. */
#include "cpu/tuned/multiply.h"

enum { QUERIES, KEYS, VALUES, SEGMENTS, SIGHT, DRAWS, STARTS = VALUES };

typedef struct head {
    const feint_call *call;
    int64_t segment;
    int64_t first;  /* token of the segment */
    int64_t length; /* of the segment */
    int64_t number;
    int64_t width;
    float scale;

    /* Each is [length, length], with rows `stride` apart. */
    int64_t stride;
    float *masks; /* 0 where a token sees another, else minus infinity; the same for every head */
    float *weights;
    float *slopes;
    float *packing;
} head;

enum { SQUARES = 3 };

static factor part_of(const head *h, const feint_view *view, bool is_transposed)
{
    return (factor){at(view, h->first, head_start(h->call, view, h->number)), view->stride,
                    is_transposed};
}

/* square = left right' */
static void compare_tokens(const head *h, float *square, const feint_view *left,
                           const feint_view *right)
{
    const product p = {.rows = h->length,
                       .columns = h->length,
                       .depth = h->width,
                       .a = part_of(h, left, false),
                       .b = part_of(h, right, true),
                       .c = square,
                       .c_stride = h->stride};
    multiply_alone(&p, h->packing);
}

/* to (+)= square from, unless `to` is NULL. Only gradients are added to. */
static void mix_tokens(const head *h, const feint_view *to, const float *square, bool is_transposed,
                       const feint_view *from)
{
    if (!to)
        return;
    const product p = {.rows = h->length,
                       .columns = h->width,
                       .depth = h->length,
                       .a = {square, h->stride, is_transposed},
                       .b = part_of(h, from, false),
                       .c = at(to, h->first, head_start(h->call, to, h->number)),
                       .c_stride = to->stride,
                       .adds = to != h->call->out[0]};
    multiply_alone(&p, h->packing);
}

static void fill_masks(const head *h)
{
    for (int64_t i = 0; i < h->length; i++)
        for (int64_t j = 0; j < h->length; j++)
            h->masks[i * h->stride + j] = token_sees(h->call, h->first, i, j) ? 0 : -INFINITY;
}

/* Turns a row of products into the softmax of what the token sees, and returns its log-sum-exp. */
static float soften(const head *h, int64_t token)
{
    float *row = h->weights + token * h->stride;
    const float *masks = h->masks + token * h->stride;
    FOR_EACH_VECTOR (k, n, h->length) {
        const vector mask = pad(load(masks + k, n), n, -INFINITY);
        store(row + k, LANES, choose(mask < 0, mask, load(row + k, n) * h->scale));
    }
    const int64_t padded = round_up(h->length, LANES);
    const float greatest = greatest_in_row(row, padded);
    const float shift = greatest == -INFINITY ? 0 : greatest;
    vector sums = {0};
    FOR_EACH_VECTOR (k, n, padded) {
        const vector weight = exp_of(load(row + k, LANES) - shift);
        store(row + k, LANES, weight);
        sums += weight;
    }
    const float sum = sum_of_lanes(sums), divisor = sum == 0 ? 1 : sum;
    FOR_EACH_VECTOR (k, n, padded)
        store(row + k, LANES, load(row + k, LANES) / divisor);
    return shift + logf(divisor);
}

static void drop_row(const head *h, float *square, int64_t token)
{
    const feint_call *call = h->call;
    if (call->real[0] <= 0)
        return;
    const dropout_rate d = dropout_rate_at(call->real[0]);
    const uint64_t key = dropout_key(call, call->in[DRAWS], h->first + token);
    float *row = square + token * h->stride;
    FOR_EACH_VECTOR (k, n, h->length)
        store(row + k, LANES, drop(d, key, h->number * LANES_PER_HEAD + k, load(row + k, n)));
}

static void forward_head(const head *h)
{
    const feint_call *call = h->call;
    compare_tokens(h, h->weights, call->in[QUERIES], call->in[KEYS]);
    for (int64_t i = 0; i < h->length; i++) {
        *at(call->out[1], h->first + i, h->number) = soften(h, i);
        drop_row(h, h->weights, i);
    }
    mix_tokens(h, call->out[0], h->weights, false, call->in[VALUES]);
}

static void backward_head(const head *h)
{
    const feint_call *call = h->call;
    compare_tokens(h, h->weights, call->in[QUERIES], call->in[KEYS]);
    compare_tokens(h, h->slopes, call->out_gradient, call->in[VALUES]);
    for (int64_t i = 0; i < h->length; i++) {
        const float *weights = h->weights + i * h->stride;
        float *slopes = h->slopes + i * h->stride;
        soften(h, i);
        drop_row(h, h->slopes, i);
        const float expected = dot_rows(weights, slopes, h->length);
        FOR_EACH_VECTOR (k, n, h->length)
            store(slopes + k, LANES,
                  load(weights + k, n) * (load(slopes + k, n) - expected) * h->scale);
        drop_row(h, h->weights, i);
    }
    mix_tokens(h, call->in_gradient[QUERIES], h->slopes, false, call->in[KEYS]);
    mix_tokens(h, call->in_gradient[KEYS], h->slopes, true, call->in[QUERIES]);
    mix_tokens(h, call->in_gradient[VALUES], h->weights, true, call->out_gradient);
}

/* Where the score of token i on token j lies in a view of all the pairs. */
static float *pair_at(const head *h, const feint_view *pairs, int64_t i, int64_t j)
{
    return at(pairs, integer_at(h->call->in[STARTS], h->segment, 0) + i * h->length + j, h->number);
}

static void forward_scores(const head *h)
{
    compare_tokens(h, h->weights, h->call->in[QUERIES], h->call->in[KEYS]);
    for (int64_t i = 0; i < h->length; i++)
        for (int64_t j = 0, k = i * h->stride; j < h->length; j++, k++)
            *pair_at(h, h->call->out[0], i, j) =
                h->masks[k] < 0 ? FEINT_LOG_ZERO : h->weights[k] * h->scale;
}

static void backward_scores(const head *h)
{
    const feint_call *call = h->call;
    for (int64_t i = 0; i < h->length; i++)
        for (int64_t j = 0, k = i * h->stride; j < h->length; j++, k++)
            h->slopes[k] = h->masks[k] < 0 ? 0 : *pair_at(h, call->out_gradient, i, j) * h->scale;
    mix_tokens(h, call->in_gradient[QUERIES], h->slopes, false, call->in[KEYS]);
    mix_tokens(h, call->in_gradient[KEYS], h->slopes, true, call->in[QUERIES]);
}

typedef void head_pass(const head *h);

static void heads_share(const feint_call *call, const share *own)
{
    const int64_t heads = call->integer[1];
    head h = {.call = call, .width = call->in[QUERIES]->columns / heads};
    h.scale = 1 / sqrtf((float)h.width);
    const span mine = segments_of(own, call->in[SEGMENTS]);
    head_pass *const *pass = own->context;
    for (h.segment = mine.first; h.segment < mine.first + mine.count; h.segment++) {
        const feint_segment segment = segment_at(call->in[SEGMENTS], h.segment);
        h.first = segment.first;
        h.length = segment.count;
        h.stride = round_up(h.length, LINE_FLOATS);
        h.masks = own->scratch;
        h.weights = h.masks + h.length * h.stride;
        h.slopes = h.weights + h.length * h.stride;
        h.packing = h.slopes + h.length * h.stride;
        fill_masks(&h);
        for (h.number = 0; h.number < heads && h.length > 0; h.number++)
            (*pass)(&h);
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
        .items = segment_items(segments),
        .cost = elements_of(call->in[QUERIES]) * (4 + longest / 8),
        .scratch = SQUARES * longest * round_up(longest, LINE_FLOATS) +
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
