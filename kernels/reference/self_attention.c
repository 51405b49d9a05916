/* Every token of a segment attending to every other, one token and head at a time. */
#include <math.h>
#include <stdlib.h>

#include "reference/reference.h"

enum { QUERIES, KEYS, VALUES, SEGMENTS, SIGHT, DRAWS };

/* One token's attention over its segment, in one head. */
typedef struct attention_row {
    const feint_call *call;
    feint_segment segment;
    int64_t token;
    int64_t head;
    int64_t width;   /* of a head */
    double *weights; /* the softmax, before dropout */
} attention_row;

static bool sees(const attention_row *g, int64_t k)
{
    const feint_view *sight = g->call->in[SIGHT];
    return !sight || (integer_at(sight, g->token, 0) & integer_at(sight, g->segment.first + k, 1));
}

static double kept(const attention_row *g, int64_t k)
{
    const double rate = g->call->real[0];
    if (rate <= 0)
        return 1;
    const uint64_t key = dropout_key(g->call, g->call->in[DRAWS], g->token);
    return dropout_factor(key, g->head * LANES_PER_HEAD + k, rate);
}

/* The head's part of the token's row of `own`, times that of the kth token's row of `other`. */
static double dot(const attention_row *g, const feint_view *own, const feint_view *other, int64_t k)
{
    double sum = 0;
    for (int64_t c = g->head * g->width; c < (g->head + 1) * g->width; c++)
        sum += (double)*at(own, g->token, c) * *at(other, g->segment.first + k, c);
    return sum;
}

/* Fills `weights`, and returns their log-sum-exp. */
static double weigh(const attention_row *g)
{
    const feint_view *queries = g->call->in[QUERIES], *keys = g->call->in[KEYS];
    double greatest = -INFINITY, sum = 0;
    for (int64_t k = 0; k < g->segment.count; k++) {
        g->weights[k] = dot(g, queries, keys, k) / sqrt((double)g->width);
        if (sees(g, k))
            greatest = fmax(greatest, g->weights[k]);
    }
    for (int64_t k = 0; k < g->segment.count; k++)
        sum += sees(g, k) ? exp(g->weights[k] - greatest) : 0;
    const double total = sum == 0 ? 0 : greatest + log(sum);
    for (int64_t k = 0; k < g->segment.count; k++)
        g->weights[k] = sees(g, k) ? exp(g->weights[k] - total) : 0;
    return total;
}

static void forward_attention_row(const attention_row *g)
{
    *at(g->call->out[1], g->token, g->head) = (float)weigh(g);
    for (int64_t k = 0; k < g->segment.count; k++)
        g->weights[k] *= kept(g, k);
    for (int64_t c = g->head * g->width; c < (g->head + 1) * g->width; c++) {
        double sum = 0;
        for (int64_t k = 0; k < g->segment.count; k++)
            sum += g->weights[k] * *at(g->call->in[VALUES], g->segment.first + k, c);
        *at(g->call->out[0], g->token, c) = (float)sum;
    }
}

static void backward_attention_row(const attention_row *g)
{
    const feint_view *const *in = g->call->in, *const *gradient = g->call->in_gradient;
    const feint_view *dy = g->call->out_gradient;
    weigh(g);
    double expected = 0;
    for (int64_t k = 0; k < g->segment.count; k++)
        expected += g->weights[k] * kept(g, k) * dot(g, dy, in[VALUES], k);
    for (int64_t k = 0; k < g->segment.count; k++) {
        const int64_t other = g->segment.first + k;
        const double factor = kept(g, k);
        const double score = g->weights[k] * (factor * dot(g, dy, in[VALUES], k) - expected) /
                             sqrt((double)g->width);
        for (int64_t c = g->head * g->width; c < (g->head + 1) * g->width; c++) {
            add_gradient(gradient[QUERIES], g->token, c, score * *at(in[KEYS], other, c));
            add_gradient(gradient[KEYS], other, c, score * *at(in[QUERIES], g->token, c));
            add_gradient(gradient[VALUES], other, c, g->weights[k] * factor * *at(dy, g->token, c));
        }
    }
}

static feint_status for_each_attention_row(void *self, const feint_call *call,
                                           void (*visit)(const attention_row *))
{
    const int64_t heads = call->integer[1];
    attention_row g = {.call = call, .width = call->in[QUERIES]->columns / heads};
    g.weights = calloc((size_t)call->in[QUERIES]->rows + 1, sizeof *g.weights);
    if (!g.weights)
        return kernel_out_of_memory(self);
    for (int64_t s = 0; s < call->in[SEGMENTS]->rows; s++) {
        g.segment = segment_at(call->in[SEGMENTS], s);
        for (g.token = g.segment.first; g.token < g.segment.first + g.segment.count; g.token++)
            for (g.head = 0; g.head < heads; g.head++)
                visit(&g);
    }
    free(g.weights);
    return FEINT_OK;
}

static feint_status self_attention(void *self, const feint_call *call)
{
    return for_each_attention_row(self, call, forward_attention_row);
}

static feint_status self_attention_backward(void *self, const feint_call *call)
{
    return for_each_attention_row(self, call, backward_attention_row);
}

const feint_operation reference_self_attention[] = {
    OPERATION(FEINT_OP_SELF_ATTENTION, self_attention, self_attention_backward),
    {0},
};
