/* Operations on one column of one segment at a time. */
#include <math.h>

#include "reference/reference.h"

/* Rows `first` to `end` - 1 of a column, which are those of the `segment`th segment. */
typedef struct strip {
    int64_t segment;
    int64_t first;
    int64_t end;
    int64_t column;
} strip;

static feint_status for_each_strip(const feint_call *call, void (*visit)(const feint_call *, strip))
{
    for (int64_t s = 0; s < call->in[1]->rows; s++) {
        const feint_segment segment = segment_at(call->in[1], s);
        for (int64_t c = 0; c < call->in[0]->columns; c++)
            visit(call, (strip){s, segment.first, segment.first + segment.count, c});
    }
    return FEINT_OK;
}

static double sum_of(const feint_view *view, strip s)
{
    double sum = 0;
    for (int64_t e = s.first; e < s.end; e++)
        sum += *at(view, e, s.column);
    return sum;
}

static void sum_strip(const feint_call *call, strip s)
{
    *at(call->out[0], s.segment, s.column) = (float)sum_of(call->in[0], s);
}

static void sum_backward_strip(const feint_call *call, strip s)
{
    const double dy = *at(call->out_gradient, s.segment, s.column);
    for (int64_t e = s.first; e < s.end; e++)
        add_gradient(call->in_gradient[0], e, s.column, dy);
}

static void log_softmax_strip(const feint_call *call, strip s)
{
    if (s.first == s.end)
        return;
    const feint_view *in = call->in[0];
    const double total = log_sum_exp(at(in, s.first, s.column), s.end - s.first, in->stride);
    for (int64_t e = s.first; e < s.end; e++)
        *at(call->out[0], e, s.column) = (float)(*at(in, e, s.column) - total);
}

static void log_softmax_backward_strip(const feint_call *call, strip s)
{
    const feint_view *dy = call->out_gradient;
    const double total = sum_of(dy, s);
    for (int64_t e = s.first; e < s.end; e++)
        add_gradient(call->in_gradient[0], e, s.column,
                     *at(dy, e, s.column) - total * expf(*at(call->out[0], e, s.column)));
}

static bool is_counted(const feint_call *call, int64_t entry)
{
    return *at(call->in[2], entry, 0) != 0;
}

static void log_sum_exp_strip(const feint_call *call, strip s)
{
    const feint_view *in = call->in[0];
    double greatest = -INFINITY, sum = 0;
    for (int64_t e = s.first; e < s.end; e++)
        if (is_counted(call, e) && *at(in, e, s.column) > greatest)
            greatest = *at(in, e, s.column);
    for (int64_t e = s.first; e < s.end; e++)
        if (is_counted(call, e))
            sum += exp(*at(in, e, s.column) - greatest);
    *at(call->out[0], s.segment, s.column) = sum == 0 ? 0 : (float)(greatest + log(sum));
}

static void log_sum_exp_backward_strip(const feint_call *call, strip s)
{
    const float total = *at(call->out[0], s.segment, s.column);
    const double dy = *at(call->out_gradient, s.segment, s.column);
    for (int64_t e = s.first; e < s.end; e++)
        if (is_counted(call, e))
            add_gradient(call->in_gradient[0], e, s.column,
                         dy * expf(*at(call->in[0], e, s.column) - total));
}

/* Defines segment_NAME from NAME_strip. */
#define BY_STRIP(name)                                                                             \
    static feint_status segment_##name(void *self, const feint_call *call)                         \
    {                                                                                              \
        (void)self;                                                                                \
        return for_each_strip(call, name##_strip);                                                 \
    }

BY_STRIP(sum)
BY_STRIP(sum_backward)
BY_STRIP(log_softmax)
BY_STRIP(log_softmax_backward)
BY_STRIP(log_sum_exp)
BY_STRIP(log_sum_exp_backward)

const feint_operation reference_segments[] = {
    OPERATION(FEINT_OP_SEGMENT_SUM, segment_sum, segment_sum_backward),
    OPERATION(FEINT_OP_SEGMENT_LOG_SOFTMAX, segment_log_softmax, segment_log_softmax_backward),
    OPERATION(FEINT_OP_SEGMENT_LOG_SUM_EXP, segment_log_sum_exp, segment_log_sum_exp_backward),
    {0},
};
