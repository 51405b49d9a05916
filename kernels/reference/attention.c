/* Attention with one query for each segment. */
#include <math.h>

#include "reference/reference.h"

/* One entry of a segment, with the rows of its query and its key. */
typedef struct entry_rows {
    int64_t query;
    int64_t entry;
    int64_t key;
} entry_rows;

static feint_status for_each_entry(const feint_call *call,
                                   void (*visit)(const feint_call *, entry_rows))
{
    for (int64_t s = 0; s < call->in[2]->rows; s++) {
        const feint_segment segment = segment_at(call->in[2], s);
        for (int64_t k = 0; k < segment.count; k++)
            visit(call, (entry_rows){s, segment.first + k, segment.key + k});
    }
    return FEINT_OK;
}

static void dot_scores_entry(const feint_call *call, entry_rows m)
{
    const feint_view *queries = call->in[0], *keys = call->in[1], *out = call->out[0];
    for (int64_t h = 0; h < out->columns; h++) {
        const int64_t width = keys->columns / out->columns;
        double sum = 0;
        for (int64_t c = h * width; c < (h + 1) * width; c++)
            sum += (double)*at(queries, m.query, c) * *at(keys, m.key, c);
        *at(out, m.entry, h) = (float)(call->real[0] * sum);
    }
}

static void dot_scores_backward_entry(const feint_call *call, entry_rows m)
{
    const feint_view *queries = call->in[0], *keys = call->in[1], *dy = call->out_gradient;
    for (int64_t c = 0; c < keys->columns; c++) {
        const double d = call->real[0] * *at(dy, m.entry, c * dy->columns / keys->columns);
        add_gradient(call->in_gradient[0], m.query, c, d * *at(keys, m.key, c));
        add_gradient(call->in_gradient[1], m.key, c, d * *at(queries, m.query, c));
    }
}

static double energy(const feint_call *call, entry_rows m, int64_t column)
{
    return tanh((double)*at(call->in[0], m.query, column) + *at(call->in[1], m.key, column));
}

static void additive_scores_entry(const feint_call *call, entry_rows m)
{
    const feint_view *v = call->in[3];
    double sum = 0;
    for (int64_t c = 0; c < v->columns; c++)
        sum += *at(v, 0, c) * energy(call, m, c);
    *at(call->out[0], m.entry, 0) = (float)sum;
}

static void additive_scores_backward_entry(const feint_call *call, entry_rows m)
{
    const feint_view *v = call->in[3];
    const double dy = *at(call->out_gradient, m.entry, 0);
    for (int64_t c = 0; c < v->columns; c++) {
        const double t = energy(call, m, c), d = dy * *at(v, 0, c) * (1 - t * t);
        add_gradient(call->in_gradient[0], m.query, c, d);
        add_gradient(call->in_gradient[1], m.key, c, d);
        add_gradient(call->in_gradient[3], 0, c, dy * t);
    }
}

static feint_status attend(void *self, const feint_call *call)
{
    (void)self;
    const feint_view *weights = call->in[0], *values = call->in[1], *out = call->out[0];
    for (int64_t s = 0; s < out->rows; s++) {
        const feint_segment segment = segment_at(call->in[2], s);
        for (int64_t c = 0; c < out->columns; c++) {
            const int64_t head = c * weights->columns / out->columns;
            double sum = 0;
            for (int64_t k = 0; k < segment.count; k++)
                sum +=
                    (double)*at(weights, segment.first + k, head) * *at(values, segment.key + k, c);
            *at(out, s, c) = (float)sum;
        }
    }
    return FEINT_OK;
}

static void attend_backward_entry(const feint_call *call, entry_rows m)
{
    const feint_view *weights = call->in[0], *values = call->in[1];
    for (int64_t h = 0; h < weights->columns; h++) {
        const int64_t width = values->columns / weights->columns;
        double sum = 0;
        for (int64_t c = h * width; c < (h + 1) * width; c++) {
            const double dy = *at(call->out_gradient, m.query, c);
            sum += dy * *at(values, m.key, c);
            add_gradient(call->in_gradient[1], m.key, c, dy * *at(weights, m.entry, h));
        }
        add_gradient(call->in_gradient[0], m.entry, h, sum);
    }
}

/* Defines NAME from NAME_entry. */
#define BY_ENTRY(name)                                                                             \
    static feint_status name(void *self, const feint_call *call)                                   \
    {                                                                                              \
        (void)self;                                                                                \
        return for_each_entry(call, name##_entry);                                                 \
    }

BY_ENTRY(dot_scores)
BY_ENTRY(dot_scores_backward)
BY_ENTRY(additive_scores)
BY_ENTRY(additive_scores_backward)
BY_ENTRY(attend_backward)

const feint_operation reference_attention[] = {
    OPERATION(FEINT_OP_DOT_SCORES, dot_scores, dot_scores_backward),
    OPERATION(FEINT_OP_ADDITIVE_SCORES, additive_scores, additive_scores_backward),
    OPERATION(FEINT_OP_ATTEND, attend, attend_backward),
    {0},
};
