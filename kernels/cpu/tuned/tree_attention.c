/* Causal attention of texts that share rows. A thread copies one head of a text's keys and values
 * into the layout that a product reads in place, and for the next text replaces only the tokens
 * that differ. So a prompt is copied once, and stays in the cache. */
#include "cpu/tuned/masks.h"
#include "cpu/tuned/multiply.h"

enum { QUERIES, KEYS, VALUES, SEGMENTS, SIGHT, KEY_ROWS };

/* Queries that are scored together. Smaller blocks spend less on later tokens, which are masked. */
enum { BLOCK = 6 * TILE_ROWS };

typedef struct text {
    const feint_call *call;
    int64_t width;  /* of a head */
    int64_t stride; /* more than any text's tokens */
    int64_t key_head;
    int64_t first; /* token */

    const int64_t *copied; /* the rows whose keys and values lie below, `copied_count` of them */
    int64_t copied_count;
    float *keys;   /* [width, stride] */
    float *values; /* [stride, width] */

    /* Each is [BLOCK, stride]. */
    float *masks; /* 0 where a query sees a token, else minus infinity */
    float *weights;
    float *packing;
} text;

static void copy_tokens(text *t, int64_t count)
{
    const feint_view *const *in = t->call->in;
    const int64_t *rows = (const int64_t *)in[KEY_ROWS]->data + t->first;
    for (int64_t k = 0; k < count; k++) {
        if (k < t->copied_count && rows[k] == t->copied[k])
            continue;
        const float *key = at(in[KEYS], rows[k], t->key_head * t->width);
        for (int64_t c = 0; c < t->width; c++)
            t->keys[c * t->stride + k] = key[c];
        copy_row(t->values + k * t->width, at(in[VALUES], rows[k], t->key_head * t->width),
                 t->width);
    }
    t->copied = rows;
    t->copied_count = count;
}

static void keep_scores(const text *t, int64_t query, int64_t head, int64_t tokens, float scale)
{
    for (int64_t k = 0, place = query * t->stride; k < tokens; k++, place++)
        *at(t->call->out[1], t->first + k, head) =
            t->masks[place] < 0 ? FEINT_LOG_ZERO : t->weights[place] * scale;
}

/* The queries from `row` on, which stand at these positions, in the heads that read `key_head`. */
static void attend_block(text *t, int64_t row, span positions, bool ends_text)
{
    const feint_call *call = t->call;
    const int64_t tokens = positions.first + positions.count, padded = round_up(tokens, LANES);
    const int64_t group = call->in[QUERIES]->columns / call->in[KEYS]->columns;
    const float scale = 1 / sqrtf((float)t->width);
    copy_tokens(t, tokens);
    fill_masks(call, t->first, positions, (span){0, padded}, t->masks, t->stride);
    for (int64_t head = t->key_head * group; head < (t->key_head + 1) * group; head++) {
        multiply_alone(&(product){.rows = positions.count,
                                  .columns = padded,
                                  .depth = t->width,
                                  .a = {at(call->in[QUERIES], row, head * t->width),
                                        call->in[QUERIES]->stride, false},
                                  .b = {t->keys, t->stride, false},
                                  .c = t->weights,
                                  .c_stride = t->stride},
                       t->packing);
        if (ends_text && call->out[1])
            keep_scores(t, positions.count - 1, head, tokens, scale);
        for (int64_t i = 0; i < positions.count; i++)
            masked_softmax(t->weights + i * t->stride, t->masks + i * t->stride, padded, scale);
        multiply_alone(&(product){.rows = positions.count,
                                  .columns = t->width,
                                  .depth = tokens,
                                  .a = {t->weights, t->stride, false},
                                  .b = {t->values, t->width, false},
                                  .c = at(call->out[0], row, head * t->width),
                                  .c_stride = call->out[0]->stride},
                       t->packing);
    }
}

/* An item is one query in one head of the keys. A block goes to the thread that has its first. */
static void tree_attention_share(const feint_call *call, const share *own)
{
    const feint_view *segments = call->in[SEGMENTS];
    const int64_t queries = call->in[QUERIES]->rows;
    text t = *(const text *)own->context;
    t.keys = own->scratch;
    t.values = t.keys + t.width * t.stride;
    t.masks = t.values + t.width * t.stride;
    t.weights = t.masks + BLOCK * t.stride;
    t.packing = t.weights + BLOCK * t.stride;
    fill_row(t.keys, t.width * t.stride, 0);
    for (t.key_head = own->first / queries; t.key_head * queries < own->end; t.key_head++) {
        t.first = t.copied_count = 0;
        for (int64_t s = 0; s < segments->rows; s++) {
            const feint_segment each = segment_at(segments, s);
            for (int64_t i = 0; i < each.count; i += BLOCK) {
                const int64_t item = t.key_head * queries + each.first + i;
                const span positions = {each.key + i - t.first, least_of(each.count - i, BLOCK)};
                if (item >= own->first && item < own->end)
                    attend_block(&t, each.first + i, positions, i + BLOCK >= each.count);
            }
            t.first = each.key + each.count;
        }
    }
}

static int64_t longest_text(const feint_view *segments)
{
    int64_t longest = 0;
    for (int64_t s = 0, first = 0; s < segments->rows; s++) {
        const int64_t end = segment_at(segments, s).key + segment_at(segments, s).count;
        longest = end - first > longest ? end - first : longest;
        first = end;
    }
    return longest;
}

static feint_status tree_attention(void *self, const feint_call *call)
{
    const feint_view *queries = call->in[QUERIES];
    if (elements_of(queries) == 0)
        return FEINT_OK;
    const int64_t longest = longest_text(call->in[SEGMENTS]);
    /* The stride is odd in cache lines, so that the rows of `keys` fall into different sets. */
    const text sizes = {.call = call,
                        .width = queries->columns / call->integer[1],
                        .stride = round_up(longest, 2 * LINE_FLOATS) + LINE_FLOATS};
    const int64_t side = sizes.stride + sizes.width;
    const work job = {
        .kernel = tree_attention_share,
        .context = &sizes,
        .items = call->in[KEYS]->columns / sizes.width * queries->rows,
        .cost = elements_of(queries) * (4 + longest / 8),
        .scratch = 2 * (sizes.width + BLOCK) * sizes.stride +
                   packing_floats(&(product){.rows = BLOCK, .columns = side, .depth = side})};
    return share_work(self, call, &job);
}

const feint_operation TUNED(tree_attention)[] = {
    OPERATION(FEINT_OP_TREE_ATTENTION, tree_attention, NULL),
    {0},
};
