/* Operations on whole rows. */
#include "cpu/tuned/tuned.h"

/* Hardware prefetching cannot predict the next row, and a short row ends before it starts. */
static void gather_share(const feint_call *call, const share *own)
{
    enum { AHEAD = 8, SHORT_ROW = 256 };
    const feint_view table = *call->in[0], ids = *call->in[1], out = *call->out[0];
    for (int64_t r = own->first, end = own->end; r < end; r++) {
        const float *later = row_of(&table, integer_at(&ids, least_of(r + AHEAD, end - 1), 0));
        for (int64_t c = 0; c < least_of(out.columns, SHORT_ROW); c += LINE_FLOATS)
            __builtin_prefetch(later + c);
        copy_row(row_of(&out, r), row_of(&table, integer_at(&ids, r, 0)), out.columns);
    }
}

static feint_status gather(void *self, const feint_call *call)
{
    return share_rows(self, call, gather_share, call->out[0], 1);
}

/* Rows may repeat, so threads share the columns. */
static void gather_backward_share(const feint_call *call, const share *own)
{
    const feint_view *dy = call->out_gradient;
    const span s = span_of(own, dy->columns);
    for (int64_t r = 0; r < dy->rows && call->in_gradient[0]; r++)
        add_row(at(call->in_gradient[0], integer_at(call->in[1], r, 0), s.first),
                at(dy, r, s.first), s.count);
}

static feint_status gather_backward(void *self, const feint_call *call)
{
    work job = flat_work(gather_backward_share, call->out_gradient, 1);
    job.items = divide_up(call->out_gradient->columns, LINE_FLOATS);
    return share_work(self, call, &job);
}

/* `residual` may be NULL. */
INLINE vector load_sum(const float *x, const float *residual, int64_t column, int64_t count)
{
    const vector plain = load(x + column, count);
    return residual ? plain + load(residual + column, count) : plain;
}

static void layer_norm_share(const feint_call *call, const share *own)
{
    const int64_t width = call->in[0]->columns;
    const float *gain = call->in[2]->data, *bias = call->in[3]->data;
    for (int64_t r = own->first; r < own->end; r++) {
        const float *x = row_of(call->in[0], r);
        const float *residual = call->in[1] ? row_of(call->in[1], r) : NULL;
        float *y = row_of(call->out[0], r);
        vector sum = {0}, squares = {0};
        FOR_EACH_VECTOR (c, n, width)
            sum += load_sum(x, residual, c, n);
        const float mean = sum_of_lanes(sum) / (float)width;
        FOR_EACH_VECTOR (c, n, width) {
            const vector centred = pad(load_sum(x, residual, c, n) - mean, n, 0);
            squares += centred * centred;
        }
        const float scale = 1 / sqrtf(sum_of_lanes(squares) / (float)width + (float)call->real[0]);
        FOR_EACH_VECTOR (c, n, width) {
            const vector normalised = (load_sum(x, residual, c, n) - mean) * scale;
            store(y + c, n, normalised * load(gain + c, n) + load(bias + c, n));
        }
        *at(call->out[1], r, 0) = mean;
        *at(call->out[1], r, 1) = scale;
    }
}

static feint_status layer_norm(void *self, const feint_call *call)
{
    return share_rows(self, call, layer_norm_share, call->in[0], 2);
}

/* The sums are the gain's gradient, then the bias's. */
static void layer_norm_backward_share(const feint_call *call, const share *own)
{
    const int64_t width = call->in[0]->columns;
    const float *gain = call->in[2]->data;
    for (int64_t r = own->first; r < own->end; r++) {
        const float *x = row_of(call->in[0], r), *dy = row_of(call->out_gradient, r);
        const float *residual = call->in[1] ? row_of(call->in[1], r) : NULL;
        const float mean = *at(call->out[1], r, 0), scale = *at(call->out[1], r, 1);
        vector sum = {0}, products = {0};
        FOR_EACH_VECTOR (c, n, width) {
            const vector normalised = (load_sum(x, residual, c, n) - mean) * scale;
            const vector d = load(dy + c, n), scaled = d * load(gain + c, n);
            sum += scaled;
            products += scaled * normalised;
            accumulate(own->sums + c, n, d * normalised);
            accumulate(own->sums + width + c, n, d);
        }
        const float offset = sum_of_lanes(sum) / (float)width;
        const float correlation = sum_of_lanes(products) / (float)width;
        FOR_EACH_VECTOR (c, n, width) {
            const vector normalised = (load_sum(x, residual, c, n) - mean) * scale;
            const vector scaled = load(dy + c, n) * load(gain + c, n);
            const vector dx = (scaled - offset - normalised * correlation) * scale;
            accumulate_gradient(call->in_gradient[0], r, c, n, dx);
            accumulate_gradient(call->in_gradient[1], r, c, n, dx);
        }
    }
}

static feint_status layer_norm_backward(void *self, const feint_call *call)
{
    const feint_view *in = call->in[0];
    const work job = {.kernel = layer_norm_backward_share,
                      .items = in->rows,
                      .cost = 4 * elements_of(in),
                      .sums = 2 * in->columns};
    FEINT_TRY(share_work(self, call, &job));
    for (int i = 0; i < 2; i++)
        if (call->in_gradient[2 + i])
            add_row(call->in_gradient[2 + i]->data, work_sums(self) + i * in->columns, in->columns);
    return FEINT_OK;
}

static void rms_norm_share(const feint_call *call, const share *own)
{
    const int64_t width = call->in[0]->columns;
    const float *gain = call->in[1]->data;
    for (int64_t r = own->first; r < own->end; r++) {
        const float *x = row_of(call->in[0], r);
        float *y = row_of(call->out[0], r);
        const float scale = 1 / sqrtf(dot_rows(x, x, width) / (float)width + (float)call->real[0]);
        FOR_EACH_VECTOR (c, n, width)
            store(y + c, n, load(x + c, n) * scale * load(gain + c, n));
        *at(call->out[1], r, 0) = scale;
    }
}

static feint_status rms_norm(void *self, const feint_call *call)
{
    return share_rows(self, call, rms_norm_share, call->in[0], 2);
}

/* The sums are the gain's gradient. */
static void rms_norm_backward_share(const feint_call *call, const share *own)
{
    const int64_t width = call->in[0]->columns;
    const float *gain = call->in[1]->data;
    for (int64_t r = own->first; r < own->end; r++) {
        const float *x = row_of(call->in[0], r), *dy = row_of(call->out_gradient, r);
        const float scale = *at(call->out[1], r, 0);
        const float correlation = dot_rows(dy, row_of(call->out[0], r), width) / (float)width;
        FOR_EACH_VECTOR (c, n, width) {
            const vector normalised = load(x + c, n) * scale, d = load(dy + c, n);
            accumulate(own->sums + c, n, d * normalised);
            accumulate_gradient(call->in_gradient[0], r, c, n,
                                (d * load(gain + c, n) - normalised * correlation) * scale);
        }
    }
}

static feint_status rms_norm_backward(void *self, const feint_call *call)
{
    const feint_view *in = call->in[0];
    const work job = {.kernel = rms_norm_backward_share,
                      .items = in->rows,
                      .cost = 3 * elements_of(in),
                      .sums = in->columns};
    FEINT_TRY(share_work(self, call, &job));
    if (call->in_gradient[1])
        add_row(call->in_gradient[1]->data, work_sums(self), in->columns);
    return FEINT_OK;
}

/* The backward pass turns the gradient the other way, and adds it. */
static void rotate_share(const feint_call *call, const share *own)
{
    const bool is_backward = call->out_gradient != NULL;
    const feint_view *from = is_backward ? call->out_gradient : call->in[0];
    const feint_view *to = is_backward ? call->in_gradient[0] : call->out[0];
    const int64_t half = call->in[1]->columns / 2;
    const float sign = is_backward ? -1 : 1;
    for (int64_t r = own->first; r < own->end && to; r++) {
        const float *angles = row_of(call->in[1], r);
        for (int64_t head = 0; head < from->columns; head += 2 * half) {
            const float *x = at(from, r, head);
            float *y = at(to, r, head);
            FOR_EACH_VECTOR (c, n, half) {
                const vector cosine = load(angles + c, n), sine = load(angles + half + c, n) * sign;
                const vector a = load(x + c, n), b = load(x + half + c, n);
                const vector first = a * cosine - b * sine, second = b * cosine + a * sine;
                store(y + c, n, is_backward ? load(y + c, n) + first : first);
                store(y + half + c, n, is_backward ? load(y + half + c, n) + second : second);
            }
        }
    }
}

static feint_status rotate(void *self, const feint_call *call)
{
    return share_rows(self, call, rotate_share, call->in[0], 2);
}

static void cross_entropy_share(const feint_call *call, const share *own)
{
    for (int64_t r = own->first; r < own->end; r++) {
        const float *logits = row_of(call->in[0], r);
        const log_total total = log_total_of_row(logits, call->in[0]->columns);
        const float target = logits[integer_at(call->in[1], r, 0)];
        *at(call->out[0], r, 0) = total.greatest - target + total.rest;
        *at(call->out[1], r, 0) = total.greatest + total.rest;
    }
}

static feint_status cross_entropy(void *self, const feint_call *call)
{
    return share_rows(self, call, cross_entropy_share, call->in[0], 3);
}

/* The target's share comes from the loss, as 1 less a probability near 1 would be all rounding. */
static void cross_entropy_backward_share(const feint_call *call, const share *own)
{
    for (int64_t r = own->first; r < own->end && call->in_gradient[0]; r++) {
        const float *logits = row_of(call->in[0], r);
        const float total = *at(call->out[1], r, 0), dy = *at(call->out_gradient, r, 0);
        const int64_t target = integer_at(call->in[1], r, 0);
        float *dx = row_of(call->in_gradient[0], r);
        const float at_target = dx[target] + dy * expm1f(-*at(call->out[0], r, 0));
        FOR_EACH_VECTOR (c, n, call->in[0]->columns)
            accumulate(dx + c, n, exp_of(load(logits + c, n) - total) * dy);
        dx[target] = at_target;
    }
}

static feint_status cross_entropy_backward(void *self, const feint_call *call)
{
    return share_rows(self, call, cross_entropy_backward_share, call->in[0], 3);
}

/* The logits add up in the pass that takes their exponentials. */
static void smoothed_loss_share(const feint_call *call, const share *own)
{
    const int64_t width = call->in[0]->columns;
    const float smoothing = (float)call->real[0];
    for (int64_t r = own->first; r < own->end; r++) {
        const float *logits = row_of(call->in[0], r), greatest = greatest_in_row(logits, width);
        vector mass = {0}, sum = {0};
        FOR_EACH_VECTOR (c, n, width) {
            const vector shifted = load(logits + c, n) - greatest;
            mass += pad(exp_of(shifted), n, 0);
            sum += pad(shifted, n, 0);
        }
        const float rest = logf(sum_of_lanes(mass)),
                    target = logits[integer_at(call->in[1], r, 0)] - greatest;
        *at(call->out[0], r, 0) =
            rest - (1 - smoothing) * target - smoothing * sum_of_lanes(sum) / (float)width;
        *at(call->out[1], r, 0) = greatest + rest;
    }
}

static feint_status smoothed_loss(void *self, const feint_call *call)
{
    return share_rows(self, call, smoothed_loss_share, call->in[0], 3);
}

static void smoothed_loss_backward_share(const feint_call *call, const share *own)
{
    const int64_t width = call->in[0]->columns;
    const float smoothing = (float)call->real[0], even = smoothing / (float)width;
    for (int64_t r = own->first; r < own->end && call->in_gradient[0]; r++) {
        const float *logits = row_of(call->in[0], r);
        const float total = *at(call->out[1], r, 0), dy = *at(call->out_gradient, r, 0);
        float *dx = row_of(call->in_gradient[0], r);
        FOR_EACH_VECTOR (c, n, width)
            accumulate(dx + c, n, (exp_of(load(logits + c, n) - total) - even) * dy);
        dx[integer_at(call->in[1], r, 0)] -= (1 - smoothing) * dy;
    }
}

static feint_status smoothed_loss_backward(void *self, const feint_call *call)
{
    return share_rows(self, call, smoothed_loss_backward_share, call->in[0], 3);
}

const feint_operation TUNED(rows)[] = {
    OPERATION(FEINT_OP_GATHER, gather, gather_backward),
    OPERATION(FEINT_OP_LAYER_NORM, layer_norm, layer_norm_backward),
    OPERATION(FEINT_OP_RMS_NORM, rms_norm, rms_norm_backward),
    OPERATION(FEINT_OP_ROTATE, rotate, rotate),
    OPERATION(FEINT_OP_CROSS_ENTROPY, cross_entropy, cross_entropy_backward),
    OPERATION(FEINT_OP_SMOOTHED_CROSS_ENTROPY, smoothed_loss, smoothed_loss_backward),
    {0},
};
