/* The attention that a model shows if its head reads the mean of all pieces. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "pretrained/pass.h"

/* [pieces, heads]: the log of each piece's total weight in the attention of all of its text's. */
static feint_tensor *log_totals_by_pairs(const pass *p, const block *layer, attention_inputs in)
{
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    const feint_attention_pattern pattern = pattern_of(p, layer);
    feint_tensor *log_weights =
        t->self_log_weights(t, in.queries, in.keys, batch->segments, &pattern);
    const int64_t pairs = t->rows(log_weights);
    int64_t *by_key = scratch_integers(t, pairs), *starts = scratch_integers(t, batch->pieces + 1);
    starts[0] = 0;
    for (int64_t example = 0, piece = 0; example < batch->examples && log_weights; example++) {
        const int64_t length = batch->offsets[example + 1] - piece, first = starts[piece];
        for (int64_t key = 0; key < length; key++, piece++) {
            starts[piece + 1] = starts[piece] + length;
            for (int64_t query = 0; query < length; query++)
                by_key[starts[piece] + query] = first + query * length + key;
        }
    }
    return t->segment_log_sum_exp(t, t->gather(t, log_weights, t->integers(t, by_key, pairs, 1)),
                                  t->segments(t, starts, NULL, log_weights ? batch->pieces : 0),
                                  t->filled(t, pairs, 1, 1));
}

/* The most queries whose weights are in memory at once; 0 for all. */
static int64_t block_queries(const pass *p)
{
    enum { MOST = 128 };
    return p->batch->block_rows < MOST ? p->batch->block_rows : MOST;
}

/* Some of a text's queries, and all of its keys. */
typedef struct query_block {
    feint_tensor *queries, *keys;
    feint_tensor *text; /* one segment, of the keys */
    feint_tensor *mask; /* [keys, queries]; may be NULL */
} query_block;

/* [length, count]: the log of 1 where a piece is in the window of a query from `first` on, and else
 * of 0. It is built in `room`. */
static feint_tensor *band_mask(const pass *p, int64_t length, int64_t first, int64_t count,
                               float *room)
{
    for (int64_t key = 0; key < length; key++)
        for (int64_t i = 0; i < count; i++)
            room[key * count + i] =
                llabs(first + i - key) < p->model->shape.window ? 0 : FEINT_LOG_ZERO;
    return p->t->floats(p->t, room, length, count);
}

/* [keys, heads]: the total weight that these queries give to each key. */
static feint_tensor *totals_of_block(const pass *p, query_block of)
{
    const feint_tape *t = p->t;
    const int64_t heads = p->model->shape.heads, width = p->model->shape.head_width;
    feint_tensor *queries = t->affine(t, of.queries, sqrt(1 / (double)width), 0);
    feint_tensor **totals = t->scratch(t, heads * (int64_t)sizeof(feint_tensor *));
    for (int64_t head = 0; head < heads; head++) {
        const int64_t made = t->tensors_made(t);
        feint_tensor *x = t->linear(t, t->slice_columns(t, of.keys, head * width, width),
                                    t->slice_columns(t, queries, head * width, width), NULL);
        x = t->segment_log_softmax(t, of.mask ? t->add(t, x, of.mask) : x, of.text);
        totals[head] = t->row_sum(t, t->map(t, FEINT_EXP, x));
        t->release(t, made, totals[head]);
    }
    return t->join_columns(t, totals, heads);
}

/* The same for all of one text's queries. */
static feint_tensor *totals_of_text(const pass *p, const block *layer, feint_tensor *queries,
                                    feint_tensor *keys)
{
    const feint_tape *t = p->t;
    const int64_t length = t->rows(keys), most = block_queries(p);
    float *room = layer->has_window ? t->scratch(t, length * most * (int64_t)sizeof *room) : NULL;
    query_block each = {.keys = keys,
                        .text = t->segments(t, (const int64_t[]){0, length}, NULL, 1)};
    const int64_t made = t->tensors_made(t);
    /* From above 0, so that every total has a logarithm. */
    feint_tensor *totals = t->filled(t, length, p->model->shape.heads, FLT_MIN);
    for (int64_t first = 0; first < length; first += most) {
        const int64_t count = length - first < most ? length - first : most;
        each.queries = t->slice_rows(t, queries, first, count);
        each.mask = room ? band_mask(p, length, first, count, room) : NULL;
        totals = t->add(t, totals, totals_of_block(p, each));
        t->release(t, made, totals);
    }
    return totals;
}

/* As `log_totals_by_pairs`, without the square of a length in memory. */
static feint_tensor *log_totals_by_blocks(const pass *p, const block *layer, attention_inputs in)
{
    const feint_tape *t = p->t;
    const feint_batch *batch = p->batch;
    feint_tensor **texts = t->scratch(t, batch->examples * (int64_t)sizeof(feint_tensor *));
    for (int64_t i = 0; i < batch->examples; i++) {
        const int64_t first = batch->offsets[i], length = batch->offsets[i + 1] - first;
        texts[i] = totals_of_text(p, layer, t->slice_rows(t, in.queries, first, length),
                                  t->slice_rows(t, in.keys, first, length));
    }
    return t->map(t, FEINT_LOG, t->join_rows(t, texts, batch->examples));
}

feint_tensor *mean_attention(const pass *p, const block *layer, attention_inputs in)
{
    const feint_batch *batch = p->batch;
    bool has_long_text = false;
    for (int64_t i = 0; i < batch->examples && block_queries(p); i++)
        has_long_text |= batch->offsets[i + 1] - batch->offsets[i] > block_queries(p);
    feint_tensor *log_totals =
        (has_long_text ? log_totals_by_blocks : log_totals_by_pairs)(p, layer, in);
    return p->t->segment_log_softmax(p->t, log_totals, batch->segments);
}
