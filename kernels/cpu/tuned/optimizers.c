/* The optimizers' operations, which work in place. */
#include "cpu/tuned/tuned.h"

/* Pieces are short enough for single precision, and their total is kept in double. */
static void add_squares_share(const feint_call *call, const share *own)
{
    enum { PIECE = 4096 };
    const span s = span_of(own, elements_of(call->in[0]));
    const float *x = at(call->in[0], 0, s.first);
    double total = 0;
    for (int64_t done = 0; done < s.count; done += PIECE)
        total += dot_rows(x + done, x + done, least_of(s.count - done, PIECE));
    own->sums[0] = (float)total;
}

static feint_status add_squares(void *self, const feint_call *call)
{
    work job = flat_work(add_squares_share, call->in[0], 1);
    job.sums = 1;
    FEINT_TRY(share_work(self, call, &job));
    *at(call->out[0], 0, 0) += *work_sums(self);
    return FEINT_OK;
}

/* Weights and their moments, from one element on. */
typedef struct adam_state {
    float *weights;
    float *mean;
    float *square;
} adam_state;

INLINE adam_state adam_state_at(const feint_call *call, int64_t row, int64_t column)
{
    return (adam_state){at(call->out[0], row, column), at(call->out[1], row, column),
                        at(call->out[2], row, column)};
}

INLINE void adam_part(const feint_call *call, adam_state x, const float *gradient, int64_t count,
                      float clipping)
{
    const float beta1 = (float)call->real[0], mean_share = (float)(1 - call->real[0]);
    const float beta2 = (float)call->real[1], square_share = (float)(1 - call->real[1]);
    const float rate = (float)call->real[2], epsilon = (float)call->real[3];
    const float shrink = (float)call->real[4];
    FOR_EACH_VECTOR (c, n, count) {
        const vector g = load(gradient + c, n) * clipping, w = load(x.weights + c, n);
        const vector m = load(x.mean + c, n) * beta1 + g * mean_share;
        const vector v = load(x.square + c, n) * beta2 + g * square_share * g;
        store(x.mean + c, n, m);
        store(x.square + c, n, v);
        store(x.weights + c, n, w * shrink - m * rate / (square_root(v) + epsilon));
    }
}

static void adam_share(const feint_call *call, const share *own)
{
    const feint_view *gradient = call->in[0], *rows = call->in[1];
    const float clipping = (float)clipping_factor(call);
    if (!rows) {
        const span s = span_of(own, elements_of(gradient));
        adam_part(call, adam_state_at(call, 0, s.first), at(gradient, 0, s.first), s.count,
                  clipping);
        return;
    }
    for (int64_t r = own->first; r < own->end; r++)
        adam_part(call, adam_state_at(call, integer_at(rows, r, 0), 0), row_of(gradient, r),
                  gradient->columns, clipping);
}

static feint_status adam(void *self, const feint_call *call)
{
    work job = flat_work(adam_share, call->in[0], 1);
    if (call->in[1])
        job.items = call->in[0]->rows;
    return share_work(self, call, &job);
}

/* ---- Replay ----
 *
 * Each element needs the sum over the missed steps j of a[j] / (s + e[j]), where s is the root of
 * its second moment. The e[j] are nearly equal: with e[j] = e[0] (1 + u[j]) and r = 1 / (s + e[0]),
 *
 *     the sum = r * (M0 - (r e[0]) M1 + (r e[0])^2 M2 - ...),   where Mk = sum of a[j] u[j]^k.
 *
 * The Mk serve the whole row, so an element costs one division instead of one for each step. As
 * r e[0] <= 1, the first term left out bounds the error; where that is too large, as in a run's
 * first steps, the sum is taken in full. */

enum { TERMS = 6 }; /* even, so that the first term left out has no cancellation */

typedef struct missed_steps {
    int64_t count;
    const float *rates;
    const float *epsilons;
    const float *rate_factors;
    const float *epsilon_factors;
    float first_epsilon;
    float terms[TERMS];
    bool is_converged;
} missed_steps;

static void expand(missed_steps *s)
{
    s->first_epsilon = s->epsilons[0] * s->epsilon_factors[0];
    vector sums[TERMS + 1] = {{0}}, lowest = {0};
    FOR_EACH_VECTOR (j, n, s->count) {
        const vector e = load(s->epsilons + j, n) * load(s->epsilon_factors + j, n);
        const vector u = pad(e / s->first_epsilon - 1, n, 0);
        vector term = load(s->rates + j, n) * load(s->rate_factors + j, n);
        lowest = lesser(lowest, u);
        UNROLLED
        for (int k = 0; k <= TERMS; k++) {
            sums[k] += term;
            term *= u;
        }
    }
    UNROLLED
    for (int k = 0; k < TERMS; k++)
        s->terms[k] = sum_of_lanes(sums[k]);
    s->is_converged =
        sum_of_lanes(sums[TERMS]) <= 0x1p-25F * s->terms[0] && !any_exceeds(-lowest, 0.5F);
}

INLINE vector sum_over_steps(const missed_steps *s, vector root)
{
    vector sum = {0};
    if (!s->is_converged) {
        for (int64_t j = 0; j < s->count; j++)
            sum +=
                s->rates[j] * s->rate_factors[j] / (root + s->epsilons[j] * s->epsilon_factors[j]);
        return sum;
    }
    const vector reciprocal = 1 / (root + s->first_epsilon), ratio = reciprocal * s->first_epsilon;
    UNROLLED
    for (int k = TERMS - 1; k >= 0; k--)
        sum = s->terms[k] - sum * ratio;
    return sum * reciprocal;
}

INLINE void prefetch_state(adam_state x, int64_t column)
{
    __builtin_prefetch(x.weights + column, 1);
    __builtin_prefetch(x.mean + column, 1);
    __builtin_prefetch(x.square + column, 1);
}

/* A deferred row is no longer in the cache, so each is fetched while the one before is replayed. */
static void adam_replay_share(const feint_call *call, const share *own)
{
    const feint_view *deferred = call->in[0], *history = call->in[1], *powers = call->in[2];
    const double log_beta1 = log(call->real[0]), log_beta2 = log(call->real[1]);
    for (int64_t r = own->first; r < own->end; r++) {
        const int64_t missed = integer_at(deferred, r, 1), place = integer_at(deferred, r, 2);
        if (missed == 0)
            continue;
        missed_steps s = {.count = least_of(missed, powers->columns),
                          .rates = at(history, 0, place),
                          .epsilons = at(history, 1, place),
                          .rate_factors = row_of(powers, 0),
                          .epsilon_factors = row_of(powers, 1)};
        expand(&s);
        const float mean_decay = (float)exp(fmax(log_beta1 * (double)missed, -200));
        const float square_decay = (float)exp(fmax(log_beta2 * (double)missed, -200));
        const adam_state x = adam_state_at(call, integer_at(deferred, r, 0), 0);
        const adam_state next =
            adam_state_at(call, integer_at(deferred, least_of(r + 1, own->end - 1), 0), 0);
        FOR_EACH_VECTOR (c, n, call->out[0]->columns) {
            prefetch_state(next, c);
            const vector m = load(x.mean + c, n), v = load(x.square + c, n);
            accumulate(x.weights + c, n, -m * sum_over_steps(&s, square_root(v)));
            store(x.mean + c, n, m * mean_decay);
            store(x.square + c, n, v * square_decay);
        }
    }
}

static feint_status adam_replay(void *self, const feint_call *call)
{
    const work job = {.kernel = adam_replay_share,
                      .items = call->in[0]->rows,
                      .cost = call->in[0]->rows * call->out[0]->columns * 4};
    return share_work(self, call, &job);
}

const feint_operation TUNED(optimizers)[] = {
    OPERATION(FEINT_OP_ADD_SQUARES, add_squares, NULL),
    OPERATION(FEINT_OP_ADAM, adam, NULL),
    OPERATION(FEINT_OP_ADAM_REPLAY, adam_replay, NULL),
    {0},
};
