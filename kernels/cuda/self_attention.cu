/* Self-attention in tiles, with a running softmax, so that no matrix of weights is ever stored.
 *
 * A block owns TILE_TOKENS tokens of one segment and head, and walks over the segment's other
 * tiles. Each warp has ROWS of the own tokens, and each lane one of the others. A head that is
 * wider than TILE_COLUMNS takes several blocks, which each compute the same weights. Where
 * a group of heads shares its keys, the first head's block sums the keys' gradients for them all.
 */
#include <feint/random.h>

#include "device.cuh"

enum { ROWS = TILE_TOKENS / TILE_WARPS, SPAN = TILE_COLUMNS / WARP };
enum { QUERIES, KEYS, VALUES, SEGMENTS, SIGHT, DRAWS, STARTS = VALUES, KEY_ROWS = DRAWS };

#define FOR_OWN(i) for (int i = 0; i < ROWS; i++)

__shared__ float own_tile[TILE_TOKENS][TILE_COLUMNS];
__shared__ float other_tile[TILE_TOKENS][TILE_COLUMNS + 1]; /* so that a column spans all banks */
__shared__ float weight_tile[TILE_TOKENS][TILE_TOKENS];

/* A block's part of the work. Tokens count from the start of the segment. */
typedef struct part {
    int64_t first; /* the segment's first row */
    int tokens;
    int own; /* the first own token */
    int head;
    int group;   /* heads that share their keys */
    int width;   /* of a head */
    int columns; /* of the queries */
    float scale;

    /* In a tree, `first` counts tokens, and these say which rows they have. */
    int64_t own_first;         /* the row that token 0 would have as an own token */
    const int64_t *other_rows; /* [tokens], or NULL: they lie from `first` on */
} part;

DEVICE part this_part(const operands *call)
{
    const unsigned heads = (unsigned)call->integer[1];
    const feint_segment segment = call->in[SEGMENTS].segments[blockIdx.x / heads];
    part at;
    at.first = segment.first;
    at.tokens = (int)segment.count;
    at.own = (int)(blockIdx.y * TILE_TOKENS);
    at.head = (int)(blockIdx.x % heads);
    at.columns = (int)call->in[QUERIES].columns;
    at.group = at.columns / (int)call->in[KEYS].columns;
    at.width = at.columns / (int)heads;
    at.scale = 1 / sqrtf((float)at.width);
    at.own_first = at.first;
    at.other_rows = NULL;
    return at;
}

/* The segment holds a text's last tokens, and its text starts where the one before ends. */
DEVICE part this_part_of_tree(const operands *call)
{
    const unsigned number = blockIdx.x / (unsigned)call->integer[1];
    const feint_segment *segment = &call->in[SEGMENTS].segments[number];
    part at = this_part(call);
    at.first = number > 0 ? segment[-1].key + segment[-1].count : 0;
    const int shared = (int)(segment->key - at.first);
    at.tokens += shared;
    at.own += shared;
    at.own_first -= shared;
    at.other_rows = call->in[KEY_ROWS].integers + at.first;
    return at;
}

DEVICE int64_t row_of_token(part at, int token, bool is_own)
{
    return is_own ? at.own_first + token : at.other_rows ? at.other_rows[token] : at.first + token;
}

DEVICE int lesser(int a, int b)
{
    return a < b ? a : b;
}

/* Where the head's columns start in x, which is as wide as the queries or as the keys. */
DEVICE int head_start(matrix x, part at)
{
    return (x.columns == at.columns ? at.head : at.head / at.group) * at.width;
}

/* Whether none of the tile of queries from one token on can see any of that of keys from another.
 */
DEVICE bool tiles_are_apart(const operands *call, int queries, int keys)
{
    const int gap = (queries > keys ? queries - keys : keys - queries) - (TILE_TOKENS - 1);
    return (call->integer[2] && keys >= queries + TILE_TOKENS) ||
           (call->integer[3] && gap >= call->integer[3]);
}

/* The place in its tile of this warp's ith token. */
DEVICE int slot(int i)
{
    return (int)threadIdx.y * ROWS + i;
}

/* ---- Products of tiles. The whole block calls these ---- */

/* Fills one of the two tiles, from a token and a column of the head on. */
DEVICE void load_tile(bool is_own, matrix x, part at, int token, int left)
{
    FOR_OWN (i)
        for (int n = 0; n < SPAN; n++) {
            const int c = (int)threadIdx.x + n * WARP;
            const bool inside = token + slot(i) < at.tokens && left + c < at.width;
            const int64_t row = inside ? row_of_token(at, token + slot(i), is_own) : 0;
            (is_own ? own_tile[slot(i)] : other_tile[slot(i)])[c] =
                inside ? AT(x, row, head_start(x, at) + left + c) : 0;
        }
}

/* dots[i] = this warp's ith token of `own` . this lane's token of `others`. */
DEVICE void tile_dots(float dots[ROWS], matrix own, matrix others, part at, int other)
{
    FOR_OWN (i)
        dots[i] = 0;
    for (int left = 0; left < at.width; left += TILE_COLUMNS) {
        __syncthreads(); /* the tiles are free */
        load_tile(true, own, at, at.own, left);
        load_tile(false, others, at, other, left);
        __syncthreads(); /* the tiles to multiply are full */
        for (int c = 0; c < lesser(TILE_COLUMNS, at.width - left); c++)
            FOR_OWN (i)
                dots[i] += own_tile[slot(i)][c] * other_tile[threadIdx.x][c];
    }
}

/* sums[i] += this block's columns of the tokens of `others`, each times its lane's weights[i]. */
DEVICE void tile_mix(float sums[ROWS][SPAN], const float weights[ROWS], matrix others, part at,
                     int other)
{
    __syncthreads(); /* the tiles are free */
    load_tile(false, others, at, other, (int)(blockIdx.z * TILE_COLUMNS));
    FOR_OWN (i)
        weight_tile[slot(i)][threadIdx.x] = weights[i];
    __syncthreads(); /* the tiles to mix are full */
    for (int j = 0; j < lesser(TILE_TOKENS, at.tokens - other); j++)
        FOR_OWN (i)
            if (weight_tile[slot(i)][j] != 0) /* an unseen token may hold anything */
                for (int n = 0; n < SPAN; n++)
                    sums[i][n] += weight_tile[slot(i)][j] * other_tile[j][threadIdx.x + n * WARP];
}

/* Writes this block's columns of this warp's ith token. */
DEVICE void store_token(matrix to, part at, int i, const float sums[SPAN], float scale, bool add)
{
    for (int n = 0; n < SPAN; n++) {
        const int c = (int)(blockIdx.z * TILE_COLUMNS + threadIdx.x) + n * WARP;
        if (to.data && at.own + slot(i) < at.tokens && c < at.width)
            store(&AT(to, at.own_first + at.own + slot(i), head_start(to, at) + c), scale * sums[n],
                  add);
    }
}

/* ---- One query and one key ---- */

DEVICE bool sees(const operands *call, part at, int query, int key)
{
    const int64_t *sight = call->in[SIGHT].integers;
    const int64_t window = call->integer[3];
    if ((call->integer[2] && key > query) ||
        (window && (query - key >= window || key - query >= window)))
        return false;
    return query < at.tokens && key < at.tokens &&
           (!sight || (sight[2 * (at.first + query)] & sight[2 * (at.first + key) + 1]));
}

/* What dropout multiplies the weight by. */
DEVICE float survival(const operands *call, part at, int query, int key)
{
    const double rate = call->real[0];
    if (rate <= 0)
        return 1;
    const uint64_t draw =
        feint_random_key(call->integer[0], call->in[DRAWS].integers[at.first + query]);
    const uint32_t lane = feint_random_lane(draw, (uint32_t)at.head * 65536 + (uint32_t)key);
    return lane < feint_dropout_threshold(rate) ? 0 : 1 / (float)(1 - rate);
}

typedef struct pair {
    float weight; /* after dropout */
    float change; /* the gradient of the score */
} pair;

/* `dot` is query . key, and `d_weight` is the query's out_gradient . the key's value. */
DEVICE pair pair_backward(const operands *call, part at, int query, int key, float dot,
                          float d_weight)
{
    pair result = {0, 0};
    if (sees(call, at, query, key)) {
        const float chance = expf(dot * at.scale - AT(call->out[1], at.first + query, at.head));
        const float factor = survival(call, at, query, key);
        result.weight = chance * factor;
        result.change =
            chance * (d_weight * factor - AT(call->scratch[0], at.first + query, at.head));
    }
    return result;
}

/* ---- Kernels ---- */

/* out1 gets each log-sum-exp, or in a tree the last token's scores. */
DEVICE void attend_by_tiles(const operands *call, part at, bool is_tree)
{
    if (at.own >= at.tokens)
        return;
    const bool keeps_scores = is_tree && call->out[1].data && blockIdx.z == 0;
    float sums[ROWS][SPAN] = {{0}}, mass[ROWS] = {0}, peak[ROWS], weights[ROWS];
    FOR_OWN (i)
        peak[i] = -INFINITY;

    for (int other = 0; other < at.tokens; other += TILE_TOKENS) {
        if (tiles_are_apart(call, at.own, other) && !keeps_scores)
            continue;
        tile_dots(weights, call->in[QUERIES], call->in[KEYS], at, other);
        FOR_OWN (i) {
            const int query = at.own + slot(i), key = other + (int)threadIdx.x;
            if (query >= at.tokens)
                continue;
            const bool seen = sees(call, at, query, key);
            const float score = seen ? weights[i] * at.scale : -INFINITY;
            if (keeps_scores && query == at.tokens - 1 && key < at.tokens)
                AT(call->out[1], at.first + key, at.head) = seen ? score : FEINT_LOG_ZERO;
            const float new_peak = fmaxf(peak[i], warp_max(score));
            const float fade = new_peak == peak[i] ? 1 : expf(peak[i] - new_peak);
            const float weight = seen ? expf(score - new_peak) : 0;
            peak[i] = new_peak;
            mass[i] = mass[i] * fade + warp_sum(weight);
            for (int n = 0; n < SPAN; n++)
                sums[i][n] *= fade;
            weights[i] = weight * survival(call, at, query, key);
        }
        tile_mix(sums, weights, call->in[VALUES], at, other);
    }

    FOR_OWN (i) {
        const bool blind = mass[i] == 0;
        store_token(call->out[0], at, i, sums[i], blind ? 0 : 1 / mass[i], false);
        if (!is_tree && threadIdx.x == 0 && blockIdx.z == 0 && at.own + slot(i) < at.tokens)
            AT(call->out[1], at.first + at.own + slot(i), at.head) =
                blind ? 0 : peak[i] + logf(mass[i]);
    }
}

KERNEL self_attention_kernel(const operands call)
{
    attend_by_tiles(&call, this_part(&call), false);
}

KERNEL tree_attention_kernel(const operands call)
{
    attend_by_tiles(&call, this_part_of_tree(&call), true);
}

KERNEL self_attention_queries_kernel(const operands call)
{
    const part at = this_part(&call);
    if (at.own >= at.tokens)
        return;
    float sums[ROWS][SPAN] = {{0}}, dots[ROWS], pulls[ROWS], changes[ROWS];
    for (int other = 0; other < at.tokens; other += TILE_TOKENS) {
        if (tiles_are_apart(&call, at.own, other))
            continue;
        const int key = other + (int)threadIdx.x;
        tile_dots(dots, call.in[QUERIES], call.in[KEYS], at, other);
        tile_dots(pulls, call.out_gradient, call.in[VALUES], at, other);
        FOR_OWN (i)
            changes[i] = pair_backward(&call, at, at.own + slot(i), key, dots[i], pulls[i]).change;
        tile_mix(sums, changes, call.in[KEYS], at, other);
    }
    FOR_OWN (i)
        store_token(call.in_gradient[QUERIES], at, i, sums[i], at.scale, true);
}

KERNEL self_attention_keys_kernel(const operands call)
{
    const part first = this_part(&call);
    if (first.own >= first.tokens || first.head % first.group != 0)
        return;
    float for_keys[ROWS][SPAN] = {{0}}, for_values[ROWS][SPAN] = {{0}};
    float dots[ROWS], pulls[ROWS], changes[ROWS], weights[ROWS];
    for (part at = first; at.head < first.head + first.group; at.head++)
        for (int other = 0; other < at.tokens; other += TILE_TOKENS) {
            if (tiles_are_apart(&call, other, at.own))
                continue;
            const int query = other + (int)threadIdx.x;
            tile_dots(dots, call.in[KEYS], call.in[QUERIES], at, other);
            tile_dots(pulls, call.in[VALUES], call.out_gradient, at, other);
            FOR_OWN (i) {
                const pair link =
                    pair_backward(&call, at, query, at.own + slot(i), dots[i], pulls[i]);
                changes[i] = link.change;
                weights[i] = link.weight;
            }
            tile_mix(for_keys, changes, call.in[QUERIES], at, other);
            tile_mix(for_values, weights, call.out_gradient, at, other);
        }
    FOR_OWN (i) {
        store_token(call.in_gradient[KEYS], first, i, for_keys[i], first.scale, true);
        store_token(call.in_gradient[VALUES], first, i, for_values[i], 1, true);
    }
}

/* ---- The scores alone ---- */

DEVICE float *score_at(const operands *call, matrix pairs, part at, int query, int key)
{
    const int64_t start = call->in[STARTS].integers[blockIdx.x / (unsigned)call->integer[1]];
    return &AT(pairs, start + (int64_t)query * at.tokens + key, at.head);
}

DEVICE float score_gradient(const operands *call, part at, int query, int key)
{
    return sees(call, at, query, key) ? *score_at(call, call->out_gradient, at, query, key) : 0;
}

KERNEL self_scores_kernel(const operands call)
{
    const part at = this_part(&call);
    if (at.own >= at.tokens || blockIdx.z > 0)
        return;
    float dots[ROWS];
    for (int other = 0; other < at.tokens; other += TILE_TOKENS) {
        tile_dots(dots, call.in[QUERIES], call.in[KEYS], at, other);
        FOR_OWN (i) {
            const int query = at.own + slot(i), key = other + (int)threadIdx.x;
            if (query < at.tokens && key < at.tokens)
                *score_at(&call, call.out[0], at, query, key) =
                    sees(&call, at, query, key) ? dots[i] * at.scale : FEINT_LOG_ZERO;
        }
    }
}

KERNEL self_scores_queries_kernel(const operands call)
{
    const part at = this_part(&call);
    if (at.own >= at.tokens)
        return;
    float sums[ROWS][SPAN] = {{0}}, changes[ROWS];
    for (int other = 0; other < at.tokens; other += TILE_TOKENS) {
        FOR_OWN (i)
            changes[i] = score_gradient(&call, at, at.own + slot(i), other + (int)threadIdx.x);
        tile_mix(sums, changes, call.in[KEYS], at, other);
    }
    FOR_OWN (i)
        store_token(call.in_gradient[QUERIES], at, i, sums[i], at.scale, true);
}

KERNEL self_scores_keys_kernel(const operands call)
{
    const part first = this_part(&call);
    if (first.own >= first.tokens || first.head % first.group != 0)
        return;
    float sums[ROWS][SPAN] = {{0}}, changes[ROWS];
    for (part at = first; at.head < first.head + first.group; at.head++)
        for (int other = 0; other < at.tokens; other += TILE_TOKENS) {
            FOR_OWN (i)
                changes[i] = score_gradient(&call, at, other + (int)threadIdx.x, at.own + slot(i));
            tile_mix(sums, changes, call.in[QUERIES], at, other);
        }
    FOR_OWN (i)
        store_token(call.in_gradient[KEYS], first, i, sums[i], first.scale, true);
}
