/* Causal attention of texts that share rows, one query and head at a time. */
#include <math.h>
#include <stdlib.h>

#include "reference/reference.h"

enum { QUERIES, KEYS, VALUES, SEGMENTS, SIGHT, KEY_ROWS };

typedef struct query {
    const feint_call *call;
    int64_t first;    /* token of its text */
    int64_t position; /* in the text */
    int64_t row;
    int64_t head;
    int64_t width; /* of a head */
} query;

/* The head's part of the key or the value of the text's kth token. */
static const float *part_of(const query *q, const feint_view *view, int64_t k)
{
    return at(view, integer_at(q->call->in[KEY_ROWS], q->first + k, 0),
              head_start(q->call, view, q->head));
}

/* Minus infinity on a token that it does not see. */
static double score_on(const query *q, int64_t k)
{
    if (!token_sees(q->call, q->first, q->position, k))
        return -INFINITY;
    const float *own = at(q->call->in[QUERIES], q->row, q->head * q->width);
    const float *key = part_of(q, q->call->in[KEYS], k);
    double sum = 0;
    for (int64_t c = 0; c < q->width; c++)
        sum += (double)own[c] * key[c];
    return sum / sqrt((double)q->width);
}

/* `scores` has room for the tokens of the text. */
static void attend_with(const query *q, bool is_last, double *scores)
{
    const feint_call *call = q->call;
    double greatest = -INFINITY, total = 0;
    for (int64_t k = 0; k <= q->position; k++) {
        scores[k] = score_on(q, k);
        greatest = fmax(greatest, scores[k]);
        if (is_last && call->out[1])
            *at(call->out[1], q->first + k, q->head) =
                scores[k] == -INFINITY ? FEINT_LOG_ZERO : (float)scores[k];
    }
    for (int64_t k = 0; k <= q->position; k++)
        total += scores[k] = scores[k] == -INFINITY ? 0 : exp(scores[k] - greatest);
    for (int64_t c = 0; c < q->width; c++) {
        double sum = 0;
        for (int64_t k = 0; k <= q->position; k++)
            sum += scores[k] * part_of(q, call->in[VALUES], k)[c];
        *at(call->out[0], q->row, q->head * q->width + c) = total == 0 ? 0 : (float)(sum / total);
    }
}

static feint_status tree_attention(void *self, const feint_call *call)
{
    const int64_t heads = call->integer[1];
    query q = {.call = call, .width = call->in[QUERIES]->columns / heads};
    double *scores = calloc((size_t)call->in[KEY_ROWS]->rows + 1, sizeof *scores);
    if (!scores)
        return kernel_out_of_memory(self);
    for (int64_t s = 0; s < call->in[SEGMENTS]->rows; s++) {
        const feint_segment own = segment_at(call->in[SEGMENTS], s);
        for (int64_t i = 0; i < own.count; i++) {
            q.row = own.first + i;
            q.position = own.key + i - q.first;
            for (q.head = 0; q.head < heads; q.head++)
                attend_with(&q, i == own.count - 1, scores);
        }
        q.first = own.key + own.count;
    }
    free(scores);
    return FEINT_OK;
}

const feint_operation reference_tree_attention[] = {
    OPERATION(FEINT_OP_TREE_ATTENTION, tree_attention, NULL),
    {0},
};
