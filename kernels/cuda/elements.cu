/* Kernels that treat each element on its own. */
#include <feint/random.h>

#include "device.cuh"

#define ROOT_HALF 0.70710678F
#define NORMAL_PEAK 0.39894228F /* 1 / sqrt(2 pi) */

KERNEL fill_kernel(const operands call)
{
    const float value = (float)call.real[0];
    FOR_ELEMENTS (r, c, call.out[0])
        AT(call.out[0], r, c) = value;
}

KERNEL add_kernel(const operands call)
{
    FOR_ELEMENTS (r, c, call.out[0])
        AT(call.out[0], r, c) = AT(call.in[0], r, c) + repeated(call.in[1], r, c);
}

KERNEL product_kernel(const operands call)
{
    FOR_ELEMENTS (r, c, call.out[0]) {
        const float x = repeated(call.in[0], r, c);
        store(&AT(call.out[0], r, c), call.in[1].data ? x * repeated(call.in[1], r, c) : x,
              call.add);
    }
}

KERNEL affine_kernel(const operands call)
{
    const float scale = (float)call.real[0], shift = (float)call.real[1];
    FOR_ELEMENTS (r, c, call.out[0])
        store(&AT(call.out[0], r, c), scale * AT(call.in[0], r, c) + shift, call.add);
}

KERNEL dropout_kernel(const operands call)
{
    const uint32_t threshold = feint_dropout_threshold(call.real[0]);
    const float scale = 1 / (float)(1 - call.real[0]);
    FOR_ELEMENTS (r, c, call.out[0]) {
        const uint64_t key = feint_random_key(call.integer[0], call.in[1].integers[r]);
        const bool dropped = feint_random_lane(key, (uint32_t)c) < threshold;
        store(&AT(call.out[0], r, c), dropped ? 0 : scale * AT(call.in[0], r, c), call.add);
    }
}

/* To the nearest, and to even on a tie. */
DEVICE uint16_t to_bf16(float value)
{
    const uint32_t bits = __float_as_uint(value);
    return (uint16_t)(isnan(value) ? 0x7fffU : (bits + 0x7fffU + (bits >> 16 & 1)) >> 16);
}

KERNEL round_kernel(const operands call)
{
    FOR_ELEMENTS (r, c, call.out[0])
        call.out[0].bf16[r * call.out[0].stride + c] =
            to_bf16(c < call.in[0].columns ? AT(call.in[0], r, c) : 0);
}

KERNEL transpose_kernel(const operands call)
{
    FOR_ELEMENTS (r, c, call.out[0])
        AT(call.out[0], r, c) = AT(call.in[0], c, r);
}

DEVICE float normal_below(float x)
{
    return 0.5F * (1 + erff(x * ROOT_HALF));
}

DEVICE float apply(int64_t function, float x)
{
    switch (function) {
    case FEINT_TANH:
        return tanhf(x);
    case FEINT_SIGMOID:
        return sigmoid(x);
    case FEINT_RELU:
        return x < 0 ? 0 : x;
    case FEINT_GELU:
        return x * normal_below(x);
    case FEINT_EXP:
        return expf(x);
    case FEINT_LOG:
        return logf(x);
    case FEINT_SQRT:
        return sqrtf(x);
    default:
        return 1 / x;
    }
}

/* Each function reads its argument or its result, whichever it needs. */
DEVICE float slope(int64_t function, const float *x, const float *y)
{
    switch (function) {
    case FEINT_TANH:
        return 1 - *y * *y;
    case FEINT_SIGMOID:
        return *y * (1 - *y);
    case FEINT_RELU:
        return *x > 0 ? 1.0F : 0.0F;
    case FEINT_GELU:
        return normal_below(*x) + *x * NORMAL_PEAK * expf(-0.5F * *x * *x);
    case FEINT_EXP:
        return *y;
    case FEINT_LOG:
        return 1 / *x;
    case FEINT_SQRT:
        return 0.5F / *y;
    default:
        return -*y * *y;
    }
}

DEVICE float swish(float x, float a, float b)
{
    return x * sigmoid(x * (a + b * x * x));
}

KERNEL swish_kernel(const operands call)
{
    const float a = (float)call.real[0], b = (float)call.real[1];
    FOR_ELEMENTS (r, c, call.out[0])
        AT(call.out[0], r, c) = swish(AT(call.in[0], r, c), a, b);
}

KERNEL swish_backward_kernel(const operands call)
{
    const float a = (float)call.real[0], b = (float)call.real[1];
    FOR_ELEMENTS (r, c, call.out[0]) {
        const float x = AT(call.in[0], r, c), gate = sigmoid(x * (a + b * x * x));
        AT(call.in_gradient[0], r, c) +=
            AT(call.out_gradient, r, c) * gate * (1 + x * (1 - gate) * (a + 3 * b * x * x));
    }
}

KERNEL rotate_kernel(const operands call)
{
    const matrix x = call.in[0], angles = call.in[1];
    const int64_t half = angles.columns / 2;
    FOR_ELEMENTS (r, c, call.out[0]) {
        const int64_t pair = c % half;
        const float partner = c % angles.columns < half ? -AT(x, r, c + half) : AT(x, r, c - half);
        const float sine = call.add ? -AT(angles, r, half + pair) : AT(angles, r, half + pair);
        store(&AT(call.out[0], r, c), AT(x, r, c) * AT(angles, r, pair) + partner * sine, call.add);
    }
}

KERNEL map_kernel(const operands call)
{
    FOR_ELEMENTS (r, c, call.out[0])
        AT(call.out[0], r, c) = apply(call.integer[0], AT(call.in[0], r, c));
}

KERNEL map_backward_kernel(const operands call)
{
    FOR_ELEMENTS (r, c, call.out[0])
        AT(call.in_gradient[0], r, c) +=
            AT(call.out_gradient, r, c) *
            slope(call.integer[0], &AT(call.in[0], r, c), &AT(call.out[0], r, c));
}

KERNEL epilogue_kernel(const operands call)
{
    const matrix bias = call.in[0], gate = call.in[1], residual = call.in[2];
    const float a = (float)call.real[0], b = (float)call.real[1];
    FOR_ELEMENTS (r, c, call.out[0]) {
        const float x = AT(call.out[0], r, c) + (bias.data ? bias.data[c] : 0);
        float y = a != 0 ? swish(x, a, b) : call.integer[0] ? apply(call.integer[0], x) : x;
        if (gate.data)
            y *= AT(gate, r, c);
        if (residual.data)
            y += AT(residual, r, c);
        AT(call.out[0], r, c) = y;
        if (call.out[1].data)
            AT(call.out[1], r, c) = x;
    }
}

KERNEL adam_kernel(const operands call)
{
    const matrix gradient = call.in[0], rows = call.in[1], squared_norm = call.in[2];
    const float keep_mean = (float)call.real[0], take_mean = (float)(1 - call.real[0]);
    const float keep_square = (float)call.real[1], take_square = (float)(1 - call.real[1]);
    const float rate = (float)call.real[2], epsilon = (float)call.real[3];
    const float decay = (float)call.real[4], most_norm = (float)call.real[5];
    const float clip =
        squared_norm.data ? fminf(1, most_norm / (sqrtf(*squared_norm.data) + 1e-6F)) : 1;

    FOR_ELEMENTS (r, c, gradient) {
        const int64_t row = rows.integers ? rows.integers[r] : r;
        const float g = clip * AT(gradient, r, c), weight = AT(call.out[0], row, c);
        const float mean = keep_mean * AT(call.out[1], row, c) + take_mean * g;
        const float square = keep_square * AT(call.out[2], row, c) + take_square * g * g;
        AT(call.out[0], row, c) = decay * weight - rate * mean / (sqrtf(square) + epsilon);
        AT(call.out[1], row, c) = mean;
        AT(call.out[2], row, c) = square;
    }
}

KERNEL gather_kernel(const operands call)
{
    FOR_ELEMENTS (r, c, call.out[0])
        AT(call.out[0], r, c) = AT(call.in[0], call.in[1].integers[r], c);
}

/* Which of the WARP places from `first`, and before `end`, hold `id`. */
DEVICE unsigned places_of(int64_t id, const int64_t *ids, int64_t first, int64_t end)
{
    const int64_t place = first + threadIdx.x;
    return __ballot_sync(ALL_LANES, place < end && ids[place] == id);
}

DEVICE bool occurs_earlier(const int64_t *ids, int64_t place)
{
    FOR_STRIDED (first, 0, place, WARP)
        if (places_of(ids[place], ids, first, place))
            return true;
    return false;
}

/* The warp that has an id's first occurrence sums all of them, in order. */
KERNEL gather_backward_kernel(const operands call)
{
    const matrix gradient = call.out_gradient;
    const int64_t *ids = call.in[1].integers;
    const int64_t span = WARP * GATHER_SPAN;
    FOR_ROWS (r, gradient.rows) {
        if (occurs_earlier(ids, r))
            continue;
        FOR_STRIDED (left, blockIdx.y * span, gradient.columns, gridDim.y * span) {
            const int64_t c = left + threadIdx.x;
            float sums[GATHER_SPAN] = {0};
            FOR_STRIDED (first, r, gradient.rows, WARP)
                for (unsigned found = places_of(ids[r], ids, first, gradient.rows); found;
                     found &= found - 1)
                    for (int i = 0; i < GATHER_SPAN; i++)
                        if (c + i * WARP < gradient.columns)
                            sums[i] += AT(gradient, first + __ffs(found) - 1, c + i * WARP);
            for (int i = 0; i < GATHER_SPAN; i++)
                if (c + i * WARP < gradient.columns)
                    AT(call.in_gradient[0], ids[r], c + i * WARP) += sums[i];
        }
    }
}

KERNEL cross_entropy_backward_kernel(const operands call)
{
    const float smoothing = (float)call.real[0], even = smoothing / (float)call.in[0].columns;
    FOR_ELEMENTS (r, c, call.in[0]) {
        const float slope = expf(AT(call.in[0], r, c) - call.out[1].data[r]) - even;
        AT(call.in_gradient[0], r, c) +=
            call.out_gradient.data[r] *
            (c == call.in[1].integers[r] ? slope - (1 - smoothing) : slope);
    }
}
