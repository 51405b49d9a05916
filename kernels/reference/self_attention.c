/* Every token of a segment attending to every other, one token and head at a time. */
#include <math.h>
#include <stdlib.h>

#include "reference/reference.h"

enum { QUERIES, KEYS, VALUES, SEGMENTS, SIGHT, DRAWS, STARTS = VALUES };

/* One token's attention over its segment, in one head. */
typedef struct attention_row {
    const feint_call *call;
    int64_t segment_number;
    feint_segment segment;
    int64_t token;
    int64_t head;
    int64_t width;   /* of a head */
    double *weights; /* the softmax, before dropout */
} attention_row;

static bool sees(const attention_row *g, int64_t k)
{
    return token_sees(g->call, g->segment.first, g->token - g->segment.first, k);
}

/* The column of the keys and values that goes with column c of the queries. */
static int64_t key_column(const attention_row *g, int64_t c)
{
    return head_start(g->call, g->call->in[KEYS], g->head) + c - g->head * g->width;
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
        sum += (double)*at(own, g->token, c) * *at(other, g->segment.first + k, key_column(g, c));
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
            sum += g->weights[k] * *at(g->call->in[VALUES], g->segment.first + k, key_column(g, c));
        *at(g->call->out[0], g->token, c) = (float)sum;
    }
}

/* Passes the gradient of the token's score on the kth to the queries and keys. */
static void score_backward(const attention_row *g, int64_t k, double change)
{
    const feint_view *const *in = g->call->in, *const *gradient = g->call->in_gradient;
    const int64_t other = g->segment.first + k;
    change /= sqrt((double)g->width);
    for (int64_t c = g->head * g->width; c < (g->head + 1) * g->width; c++) {
        add_gradient(gradient[QUERIES], g->token, c,
                     change * *at(in[KEYS], other, key_column(g, c)));
        add_gradient(gradient[KEYS], other, key_column(g, c),
                     change * *at(in[QUERIES], g->token, c));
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
        const double factor = kept(g, k);
        score_backward(g, k, g->weights[k] * (factor * dot(g, dy, in[VALUES], k) - expected));
        for (int64_t c = g->head * g->width; c < (g->head + 1) * g->width; c++)
            add_gradient(gradient[VALUES], g->segment.first + k, key_column(g, c),
                         g->weights[k] * factor * *at(dy, g->token, c));
    }
}

/* Serves both passes. */
static void scores_row(const attention_row *g)
{
    const feint_call *call = g->call;
    const int64_t first = integer_at(call->in[STARTS], g->segment_number, 0) +
                          (g->token - g->segment.first) * g->segment.count;
    for (int64_t k = 0; k < g->segment.count; k++) {
        const double score = dot(g, call->in[QUERIES], call->in[KEYS], k) / sqrt((double)g->width);
        if (!call->out_gradient)
            *at(call->out[0], first + k, g->head) = sees(g, k) ? (float)score : FEINT_LOG_ZERO;
        else if (sees(g, k))
            score_backward(g, k, *at(call->out_gradient, first + k, g->head));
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
    for (; g.segment_number < call->in[SEGMENTS]->rows; g.segment_number++) {
        g.segment = segment_at(call->in[SEGMENTS], g.segment_number);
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

static feint_status self_scores(void *self, const feint_call *call)
{
    return for_each_attention_row(self, call, scores_row);
}

/* Turns each pair of columns of `from` by its angle times `sign`, and writes or adds it to `to`. */
static void turn(const feint_view *to, const feint_view *from, const feint_view *angles,
                 double sign, bool adds)
{
    const int64_t width = angles->columns, half = width / 2;
    for (int64_t r = 0; r < from->rows; r++)
        for (int64_t c = 0; c < from->columns; c++) {
            const double partner =
                c % width < half ? -*at(from, r, c + half) : *at(from, r, c - half);
            const double turned = (double)*at(from, r, c) * *at(angles, r, c % half) +
                                  partner * sign * *at(angles, r, half + c % half);
            *at(to, r, c) = (float)(adds ? *at(to, r, c) + turned : turned);
        }
}

static feint_status rotate(void *self, const feint_call *call)
{
    (void)self;
    turn(call->out[0], call->in[0], call->in[1], 1, false);
    return FEINT_OK;
}

static feint_status rotate_backward(void *self, const feint_call *call)
{
    (void)self;
    if (call->in_gradient[0])
        turn(call->in_gradient[0], call->out_gradient, call->in[1], -1, true);
    return FEINT_OK;
}

const feint_operation reference_self_attention[] = {
    OPERATION(FEINT_OP_SELF_ATTENTION, self_attention, self_attention_backward),
    OPERATION(FEINT_OP_SELF_ATTENTION_2, self_attention, self_attention_backward),
    OPERATION(FEINT_OP_SELF_SCORES, self_scores, self_scores),
    OPERATION(FEINT_OP_ROTATE, rotate, rotate_backward),
    {0},
};
