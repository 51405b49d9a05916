/* Attention with one query for each segment. Threads share the segments, whose keys are their own
 * wherever a gradient is taken. */
#include "cpu/tuned/tuned.h"

/* What one segment's kernel is given. */
typedef struct query {
    const feint_call *call;
    int64_t row;
    feint_segment segment;
    float *sums;
} query;

typedef struct segment_kernel {
    void (*run)(const query *q);
} segment_kernel;

static void segments_share(const feint_call *call, const share *own)
{
    const segment_kernel *kernel = own->context;
    const span mine = segments_of(own, call->in[2]);
    for (int64_t s = mine.first; s < mine.first + mine.count; s++)
        kernel->run(&(query){call, s, segment_at(call->in[2], s), own->sums});
}

static feint_status share_segments(void *self, const feint_call *call, void (*run)(const query *),
                                   int64_t weight, int64_t sums)
{
    const int64_t items = segment_items(call->in[2]);
    const work job = {.kernel = segments_share,
                      .items = items,
                      .cost = items * call->in[1]->columns * weight,
                      .sums = sums,
                      .context = &(segment_kernel){run}};
    return share_work(self, call, &job);
}

/* The three products below are each other's gradients. In them, `single` has a row for each
 * segment, `keyed` one for each key, and `weights` one for each entry, with a column a head. */

/* weights (+)= scale * single . keyed */
static void dot_by_head(const query *q, const feint_view *weights, const feint_view *single,
                        const feint_view *keyed, float scale, bool adds)
{
    for (int64_t h = 0; weights && h < weights->columns; h++) {
        const int64_t width = keyed->columns / weights->columns;
        for (int64_t k = 0; k < q->segment.count; k++) {
            float *to = at(weights, q->segment.first + k, h);
            const float dot = dot_rows(at(single, q->row, h * width),
                                       at(keyed, q->segment.key + k, h * width), width);
            *to = (adds ? *to : 0) + scale * dot;
        }
    }
}

/* to [STRIP] += scale * the sum of weights * keyed, with the sums in registers. */
INLINE void collect_strip(const query *q, float *to, const feint_view *weights, int64_t head,
                          const feint_view *keyed, int64_t column, float scale)
{
    vector sums[STRIP_VECTORS] = {{0}};
    for (int64_t k = 0; k < q->segment.count; k++) {
        const float weight = *at(weights, q->segment.first + k, head);
        UNROLLED
        for (int v = 0; v < STRIP_VECTORS; v++)
            sums[v] += weight * load(at(keyed, q->segment.key + k, column + v * LANES), LANES);
    }
    UNROLLED
    for (int v = 0; v < STRIP_VECTORS; v++)
        accumulate(to + v * LANES, LANES, sums[v] * scale);
}

/* single += scale * the sum of weights * keyed */
static void collect_by_head(const query *q, const feint_view *weights, const feint_view *single,
                            const feint_view *keyed, float scale)
{
    for (int64_t h = 0; single && h < weights->columns; h++) {
        const int64_t width = keyed->columns / weights->columns, end = (h + 1) * width;
        int64_t c = h * width;
        for (; c + STRIP <= end; c += STRIP)
            collect_strip(q, at(single, q->row, c), weights, h, keyed, c, scale);
        for (int64_t k = 0; c < end && k < q->segment.count; k++)
            add_scaled_row(at(single, q->row, c), at(keyed, q->segment.key + k, c), end - c,
                           scale * *at(weights, q->segment.first + k, h));
    }
}

/* keyed += scale * weights * single */
static void spread_by_head(const query *q, const feint_view *weights, const feint_view *single,
                           const feint_view *keyed, float scale)
{
    for (int64_t h = 0; keyed && h < weights->columns; h++) {
        const int64_t width = keyed->columns / weights->columns;
        for (int64_t k = 0; k < q->segment.count; k++)
            add_scaled_row(at(keyed, q->segment.key + k, h * width), at(single, q->row, h * width),
                           width, scale * *at(weights, q->segment.first + k, h));
    }
}

static void dot_scores_segment(const query *q)
{
    const feint_call *call = q->call;
    dot_by_head(q, call->out[0], call->in[0], call->in[1], (float)call->real[0], false);
}

static void dot_scores_backward_segment(const query *q)
{
    const feint_call *call = q->call;
    collect_by_head(q, call->out_gradient, call->in_gradient[0], call->in[1], (float)call->real[0]);
    spread_by_head(q, call->out_gradient, call->in[0], call->in_gradient[1], (float)call->real[0]);
}

static void attend_segment(const query *q)
{
    const feint_call *call = q->call;
    fill_row(row_of(call->out[0], q->row), call->out[0]->columns, 0);
    collect_by_head(q, call->in[0], call->out[0], call->in[1], 1);
}

static void attend_backward_segment(const query *q)
{
    const feint_call *call = q->call;
    dot_by_head(q, call->in_gradient[0], call->out_gradient, call->in[1], 1, true);
    spread_by_head(q, call->in[0], call->out_gradient, call->in_gradient[1], 1);
}

static void additive_scores_segment(const query *q)
{
    const feint_call *call = q->call;
    const float *own = row_of(call->in[0], q->row), *v = call->in[3]->data;
    for (int64_t k = 0; k < q->segment.count; k++) {
        const float *key = row_of(call->in[1], q->segment.key + k);
        vector sum = {0};
        FOR_EACH_VECTOR (c, n, call->in[1]->columns)
            sum += load(v + c, n) * tanh_of(load(own + c, n) + load(key + c, n));
        *at(call->out[0], q->segment.first + k, 0) = sum_of_lanes(sum);
    }
}

/* The sums are v's gradient. Computing tanh again is cheaper than keeping it. */
static void additive_scores_backward_segment(const query *q)
{
    const feint_call *call = q->call;
    const float *own = row_of(call->in[0], q->row), *v = call->in[3]->data;
    for (int64_t k = 0; k < q->segment.count; k++) {
        const float *key = row_of(call->in[1], q->segment.key + k);
        const float dy = *at(call->out_gradient, q->segment.first + k, 0);
        FOR_EACH_VECTOR (c, n, call->in[1]->columns) {
            const vector t = tanh_of(load(own + c, n) + load(key + c, n));
            const vector d = load(v + c, n) * dy * (1 - t * t);
            accumulate_gradient(call->in_gradient[0], q->row, c, n, d);
            accumulate_gradient(call->in_gradient[1], q->segment.key + k, c, n, d);
            accumulate(q->sums + c, n, t * dy);
        }
    }
}

static feint_status dot_scores(void *self, const feint_call *call)
{
    return share_segments(self, call, dot_scores_segment, 1, 0);
}

static feint_status dot_scores_backward(void *self, const feint_call *call)
{
    return share_segments(self, call, dot_scores_backward_segment, 2, 0);
}

static feint_status attend(void *self, const feint_call *call)
{
    return share_segments(self, call, attend_segment, 1, 0);
}

static feint_status attend_backward(void *self, const feint_call *call)
{
    return share_segments(self, call, attend_backward_segment, 2, 0);
}

static feint_status additive_scores(void *self, const feint_call *call)
{
    return share_segments(self, call, additive_scores_segment, 3, 0);
}

static feint_status additive_scores_backward(void *self, const feint_call *call)
{
    const int64_t width = call->in[3]->columns;
    FEINT_TRY(share_segments(self, call, additive_scores_backward_segment, 4, width));
    if (call->in_gradient[3])
        add_row(call->in_gradient[3]->data, work_sums(self), width);
    return FEINT_OK;
}

const feint_operation TUNED(attention)[] = {
    OPERATION(FEINT_OP_DOT_SCORES, dot_scores, dot_scores_backward),
    OPERATION(FEINT_OP_ADDITIVE_SCORES, additive_scores, additive_scores_backward),
    OPERATION(FEINT_OP_ATTEND, attend, attend_backward),
    {0},
};
