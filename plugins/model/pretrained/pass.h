/* What the layers of one forward pass share. */
#ifndef PRETRAINED_PASS_H
#define PRETRAINED_PASS_H

#include "pretrained/transformer.h"

typedef struct pass {
    const transformer *model;
    const feint_tape *t;
    const feint_batch *batch;
    const feint_prefix_tree *tree; /* NULL if each piece has a row of its own */
    int64_t rows;
    const int64_t *row_offsets; /* [examples + 1] */
    const int64_t *places;      /* [rows]: each one's place in its text, from 0 */
    const int64_t *deciding;    /* [examples]: places among the batch's pieces */
    feint_tensor *sight;        /* [pieces, 2]; NULL unless it is restricted */
    feint_tensor *angles[2];    /* for layers without a window, and with one; NULL unless rotary */
} pass;

/* ---- forward.c ---- */

feint_tensor *project(const pass *p, projection part, feint_tensor *x);

/* `angles` may be NULL. */
feint_tensor *project_and_rotate(const pass *p, projection part, feint_tensor *x,
                                 feint_tensor *angles);

/* Of x + residual, which may be NULL. Where there is no norm, it is only the sum. */
feint_tensor *normalise(const transformer *model, const feint_tape *t, norm layer, feint_tensor *x,
                        feint_tensor *residual);

/* A sublayer's input: its norm comes either before it or after it. */
feint_tensor *before(const pass *p, norm layer, feint_tensor *x);

feint_attention_pattern pattern_of(const pass *p, const block *layer);

typedef struct attention_inputs {
    feint_tensor *queries, *keys, *values;
} attention_inputs;

/* From every row of `input`, which has been through any norm that comes first. */
void set_keys_and_values(const pass *p, const block *layer, feint_tensor *input,
                         attention_inputs *in);

/* All three, from every row of x, the layer's input. */
attention_inputs attention_inputs_of(const pass *p, const block *layer, feint_tensor *x);

/* A layer's attention, with a query for every row. */
feint_tensor *attend_with_all(const pass *p, const block *layer, attention_inputs in);

/* All of a layer that follows its attention, which turned the rows x into `mixed`. */
feint_tensor *finish_layer(const pass *p, const block *layer, feint_tensor *x, feint_tensor *mixed,
                           feint_tensor *draws);
feint_tensor *finish_all_rows(const pass *p, const block *layer, feint_tensor *x,
                              feint_tensor *mixed);

/* ---- last_layer.c ---- */

/* The state that the head reads, [examples, hidden]. */
feint_tensor *last_layer(const pass *p, const block *layer, feint_tensor *x,
                         feint_tensor **log_attention);

/* ---- mean_attention.c ---- */

/* [pieces, heads]: the log of each piece's mean weight in the attention of all of its text's. */
feint_tensor *mean_attention(const pass *p, const block *layer, attention_inputs in);

static inline int64_t *scratch_integers(const feint_tape *t, int64_t count)
{
    return t->scratch(t, count * (int64_t)sizeof(int64_t));
}

#endif
