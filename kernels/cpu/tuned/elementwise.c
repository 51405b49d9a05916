/* Operations that treat each element on its own. */
#include "cpu/tuned/activations.h"
#include "cpu/tuned/tuned.h"

/* ---- Sums and products, whose right side may be repeated ---- */

static bool have_one_shape(const feint_call *call)
{
    return call->in[0]->rows == call->in[1]->rows && call->in[0]->columns == call->in[1]->columns;
}

/* `s` may run on beyond the row if nothing is repeated. */
INLINE void pair_part(const feint_call *call, int64_t row, span s, bool is_product, bool is_scalar)
{
    const int64_t right_row = call->in[1]->rows == 1 ? 0 : row;
    const float *left = at(call->in[0], row, s.first), *right = at(call->in[1], right_row, s.first);
    if (!call->out_gradient) {
        float *out = at(call->out[0], row, s.first);
        FOR_EACH_VECTOR (c, n, s.count) {
            const vector x = load(left + c, n), y = is_scalar ? splat(*right) : load(right + c, n);
            store(out + c, n, is_product ? x * y : x + y);
        }
        return;
    }
    const float *out_gradient = at(call->out_gradient, row, s.first);
    vector total = {0};
    FOR_EACH_VECTOR (c, n, s.count) {
        vector for_left = load(out_gradient + c, n), for_right = for_left;
        if (is_product) {
            for_left *= is_scalar ? splat(*right) : load(right + c, n);
            for_right *= load(left + c, n);
        }
        accumulate_gradient(call->in_gradient[0], row, s.first + c, n, for_left);
        if (is_scalar)
            total += for_right;
        else
            accumulate_gradient(call->in_gradient[1], right_row, s.first + c, n, for_right);
    }
    if (is_scalar)
        add_gradient(call->in_gradient[1], right_row, 0, sum_of_lanes(total));
}

static void pair_share(const feint_call *call, const share *own)
{
    const bool is_product = *(const bool *)own->context;
    const feint_view *left = call->in[0];
    if (have_one_shape(call))
        pair_part(call, 0, span_of(own, elements_of(left)), is_product, false);
    else
        for (int64_t r = own->first; r < own->end; r++)
            pair_part(call, r, (span){0, left->columns}, is_product, call->in[1]->columns == 1);
}

static feint_status pair(void *self, const feint_call *call, bool is_product)
{
    work job = flat_work(pair_share, call->in[0], 1);
    job.context = &is_product;
    if (!have_one_shape(call)) {
        job.items = call->in[0]->rows;
        if (call->in_gradient[1] && call->in[1]->rows == 1) /* every row adds to the same one */
            job.cost = 0;
    }
    return share_work(self, call, &job);
}

static feint_status add(void *self, const feint_call *call)
{
    return pair(self, call, false);
}

static feint_status multiply(void *self, const feint_call *call)
{
    return pair(self, call, true);
}

/* ---- Functions of one element ---- */

/* `y` is the value at `x`. */
INLINE vector slope_of(int64_t function, vector x, vector y, float scale)
{
    switch (function) {
    case FEINT_TANH:
        return 1 - y * y;
    case FEINT_SIGMOID:
        return y * (1 - y);
    case FEINT_RELU:
        return choose(x <= 0, splat(0), splat(1));
    case FEINT_GELU: {
        const normal at_x = normal_at(x);
        return at_x.below + x * at_x.density;
    }
    case FEINT_EXP:
        return y;
    case FEINT_LOG:
        return 1 / x;
    case FEINT_SQRT:
        return 0.5F / y;
    case FEINT_RECIPROCAL:
        return -y * y;
    default:
        return splat(scale);
    }
}

INLINE void apply(const feint_call *call, const share *own, int64_t function)
{
    const span s = span_of(own, elements_of(call->in[0]));
    const float scale = (float)call->real[0], shift = (float)call->real[1];
    const float *x = at(call->in[0], 0, s.first);
    float *y = at(call->out[0], 0, s.first);
    if (!call->out_gradient) {
        FOR_EACH_VECTOR (c, n, s.count)
            store(y + c, n, value_of(function, load(x + c, n), scale, shift));
    } else if (call->in_gradient[0]) {
        const float *dy = at(call->out_gradient, 0, s.first);
        float *dx = at(call->in_gradient[0], 0, s.first);
        FOR_EACH_VECTOR (c, n, s.count)
            accumulate(dx + c, n,
                       load(dy + c, n) * slope_of(function, load(x + c, n), load(y + c, n), scale));
    }
}

static void affine_share(const feint_call *call, const share *own)
{
    apply(call, own, AFFINE);
}

static void map_share(const feint_call *call, const share *own)
{
    if (call->integer[0] == FEINT_GELU) /* the one that large layers use gets a loop of its own */
        apply(call, own, FEINT_GELU);
    else
        apply(call, own, call->integer[0]);
}

static feint_status affine(void *self, const feint_call *call)
{
    const work job = flat_work(affine_share, call->in[0], 1);
    return share_work(self, call, &job);
}

static feint_status map(void *self, const feint_call *call)
{
    const work job = flat_work(map_share, call->in[0], 3);
    return share_work(self, call, &job);
}

/* As a further case of `apply`, it would change how the compiler rounds the others. */
static void swish_share(const feint_call *call, const share *own)
{
    const span s = span_of(own, elements_of(call->in[0]));
    const float a = (float)call->real[0], b = (float)call->real[1];
    FOR_EACH_VECTOR (c, n, s.count) {
        const int64_t column = s.first + c;
        const vector x = load(at(call->in[0], 0, column), n);
        const vector gate = swish_gate(x, a, b);
        if (call->out_gradient)
            accumulate_gradient(call->in_gradient[0], 0, column, n,
                                load(at(call->out_gradient, 0, column), n) * gate *
                                    (1 + x * (1 - gate) * (a + 3 * b * x * x)));
        else
            store(at(call->out[0], 0, column), n, x * gate);
    }
}

static feint_status swish(void *self, const feint_call *call)
{
    const work job = flat_work(swish_share, call->in[0], 3);
    return share_work(self, call, &job);
}

static void dropout_share(const feint_call *call, const share *own)
{
    const dropout_rate d = dropout_rate_at(call->real[0]);
    const bool is_backward = call->out_gradient != NULL;
    const feint_view *from = is_backward ? call->out_gradient : call->in[0];
    const feint_view *to = is_backward ? call->in_gradient[0] : call->out[0];
    for (int64_t r = own->first; r < own->end && to; r++) {
        const uint64_t key = dropout_key(call, call->in[1], r);
        const float *x = row_of(from, r);
        float *y = row_of(to, r);
        FOR_EACH_VECTOR (c, n, from->columns) {
            const vector kept = drop(d, key, c, load(x + c, n));
            store(y + c, n, is_backward ? load(y + c, n) + kept : kept);
        }
    }
}

static feint_status dropout(void *self, const feint_call *call)
{
    return share_rows(self, call, dropout_share, call->in[0], 2);
}

/* Each serves both passes, which it tells apart by `out_gradient`. */
const feint_operation TUNED(elementwise)[] = {
    OPERATION(FEINT_OP_ADD, add, add),
    OPERATION(FEINT_OP_MULTIPLY, multiply, multiply),
    OPERATION(FEINT_OP_AFFINE, affine, affine),
    OPERATION(FEINT_OP_MAP, map, map),
    OPERATION(FEINT_OP_SWISH, swish, swish),
    OPERATION(FEINT_OP_DROPOUT, dropout, dropout),
    {0},
};
