/* The cases of the operations on plain matrices. */
#include <math.h>

#include "support/operation_builder.h"

typedef struct shape {
    int64_t rows;
    int64_t columns;
    bool is_large;
} shape;

static const shape shapes[] = {
    {0, 5, false},  {3, 0, false},   {1, 1, false},     {7, 1, false},    {1, 37, false},
    {5, 16, false}, {6, 131, false}, {113, 1031, true}, {1100, 11, true},
};

static void add_block_cases(shape s)
{
    const int64_t r = s.rows, c = s.columns;
    for (int64_t gap = 0; gap <= 3; gap += 3) {
        CASE(FEINT_OP_FILL, .out = {padded(result(r, c), gap)}, .real = {(double)gap / 2},
             .is_large = s.is_large);
        CASE(FEINT_OP_COPY, .in = {padded(reals(r, c), gap)}, .out = {result(r, c)},
             .is_large = s.is_large);
        CASE(FEINT_OP_COPY, .in = {reals(r, c)}, .out = {padded(reals(r, c), gap)}, .integer = {1},
             .is_large = s.is_large);
    }
    CASE(FEINT_OP_ADD_ROWS, .in = {reals(r, c)}, .out = {reals(1, c)}, .is_large = s.is_large);
    CASE(FEINT_OP_ADD_SQUARES, .in = {reals(r, c)}, .out = {reals(1, 1)}, .is_large = s.is_large);
}

static void add_top_case(operand in, int64_t k, bool with_scores, bool is_large)
{
    const operand columns = {.type = FEINT_I64, .rows = in.rows, .columns = k};
    CASE(FEINT_OP_TOP, .in = {in}, .out = {columns, only_if(with_scores, result(in.rows, k))},
         .is_large = is_large);
}

static void add_elementwise_cases(shape s)
{
    const int64_t r = s.rows, c = s.columns;
    const char *const pairs[] = {FEINT_OP_ADD, FEINT_OP_MULTIPLY};
    for (int64_t i = 0; i < COUNT_OF(pairs); i++) {
        for (int repeat = 0; repeat < (s.is_large ? 3 : 4); repeat++)
            CASE(pairs[i], .in = {reals(r, c), reals(repeat & 1 ? 1 : r, repeat & 2 ? 1 : c)},
                 .out = {result(r, c)}, .gradients = IN0 | IN1, .is_large = s.is_large);
        CASE(pairs[i], .in = {reals(r, c), reals(r, c)}, .out = {result(r, c)},
             .gradients = IN0 | IN1, .shared = IN0 | IN1, .is_large = s.is_large);
    }
    CASE(FEINT_OP_AFFINE, .in = {reals(r, c)}, .out = {result(r, c)}, .real = {-1.5, 0.25},
         .gradients = IN0, .is_large = s.is_large);
    CASE(FEINT_OP_DROPOUT, .in = {reals(r, c), integers_below(r, 1, INT64_MAX)},
         .out = {result(r, c)}, .integer = {-0x123456789abcdef}, .real = {c % 2 ? 0.3 : 0.7},
         .gradients = IN0, .is_large = s.is_large);
}

static void add_map_cases(void)
{
    for (int64_t f = FEINT_TANH; f <= FEINT_RECIPROCAL; f++) {
        const double low = f >= FEINT_LOG ? 0.4 : -3;
        const shape sizes[] = {{0, 3, false}, {1, 1, false}, {5, 29, false}, {40, 1031, true}};
        for (int64_t i = 0; i < COUNT_OF(sizes); i++) {
            const shape s = sizes[i];
            CASE(FEINT_OP_MAP, .in = {reals_between(s.rows, s.columns, low, 3)},
                 .out = {result(s.rows, s.columns)}, .integer = {f}, .gradients = IN0,
                 .is_large = s.is_large);
        }
        if (f > FEINT_EXP)
            continue;
        const operand wide = reals_between(3, 67, -120, f == FEINT_EXP ? 20 : 120);
        CASE(FEINT_OP_MAP, .in = {sprinkled(wide, 7, -1e30F)}, .out = {result(3, 67)},
             .integer = {f}, .gradients = IN0, .is_extreme = true);
        CASE(FEINT_OP_MAP, .in = {reals_between(2, 33, -1e-4, 1e-4)}, .out = {result(2, 33)},
             .integer = {f}, .gradients = IN0, .is_extreme = true);
    }
}

static void add_cross_entropy_case(operand logits, bool is_large, bool is_extreme)
{
    CASE(FEINT_OP_CROSS_ENTROPY, .in = {logits, integers_below(logits.rows, 1, logits.columns)},
         .out = {result(logits.rows, 1), result(logits.rows, 1)}, .gradients = IN0,
         .is_large = is_large, .is_extreme = is_extreme);
    CASE(FEINT_OP_SMOOTHED_CROSS_ENTROPY,
         .in = {logits, integers_below(logits.rows, 1, logits.columns)},
         .out = {result(logits.rows, 1), result(logits.rows, 1)}, .real = {0.2}, .gradients = IN0,
         .is_large = is_large, .is_extreme = is_extreme);
}

static void add_row_cases(shape s)
{
    const int64_t r = s.rows, c = s.columns;
    CASE(FEINT_OP_GATHER, .in = {reals(4, c), integers_below(r, 1, 4)}, .out = {result(r, c)},
         .gradients = IN0, .is_large = s.is_large);
    CASE(FEINT_OP_SUM, .in = {reals_between(r, c, -0.5, 1)}, .out = {result(1, 1)},
         .gradients = IN0, .is_large = s.is_large, .is_extreme = r * c > 100);
    CASE(FEINT_OP_ROW_SUM, .in = {reals_between(r, c, -0.5, 1)}, .out = {result(r, 1)},
         .gradients = IN0, .is_large = s.is_large);
    if (c == 0)
        return;
    CASE(FEINT_OP_ROW_MIN, .in = {reals_between(r, c, -50, 50)}, .out = {result(r, 1)},
         .gradients = IN0, .is_large = s.is_large);
    add_cross_entropy_case(reals_between(r, c, -4, 4), s.is_large, false);
    add_top_case(reals(r, c), 1, false, s.is_large);
    add_top_case(reals_between(r, c, -9, 9), c < 5 ? c : 5, true, s.is_large);
    for (int kind = 0; kind < 3 && c > 1; kind++)
        CASE(FEINT_OP_LAYER_NORM,
             .in = {reals_between(r, c, 1, 4), only_if(kind > 0, reals(r, c)), reals(1, c),
                    reals(1, c)},
             .out = {result(r, c), result(r, 2)}, .real = {kind ? 1e-12 : 1e-2},
             .gradients = IN0 | (kind > 0 ? IN1 : 0) | IN2 | IN3,
             .shared = kind == 2 ? IN0 | IN1 : 0, .is_large = s.is_large);
}

static void add_extreme_row_cases(void)
{
    add_cross_entropy_case(reals_between(4, 45, -90, 90), false, true);
    add_top_case(sprinkled(reals(3, 70), 9, 2), 10, true, false); /* ties */
    add_top_case(sprinkled(reals(3, 70), 9, 2), 1, false, false);
    add_top_case(sprinkled(reals(2, 6), 2, -INFINITY), 6, false, false);
    CASE(FEINT_OP_ROW_MIN, .in = {sprinkled(reals(4, 9), 3, -2)}, .out = {result(4, 1)},
         .gradients = IN0, .is_extreme = true);
}

enum { PLAIN, TRANSPOSED_A, TRANSPOSED_B, PRODUCT_FORMS };
enum { WITH_BIAS = 1, ADDING = 2, WITH_STRIDES = 4, WITH_PARAMETER = 8 };

static void add_product_case(const int64_t size[3], int form, int64_t features)
{
    const int64_t m = size[0], n = size[1], k = size[2], gap = features & WITH_STRIDES ? 1 : 0;
    const operand a = form == TRANSPOSED_A ? reals(k, m) : reals(m, k);
    operand b = form == TRANSPOSED_B ? reals(n, k) : reals(k, n);
    b.is_parameter = features & WITH_PARAMETER;
    CASE(FEINT_OP_MATMUL,
         .in = {padded(a, gap), padded(b, 2 * gap), only_if(features & WITH_BIAS, reals(1, n))},
         .out = {padded(features & ADDING ? reals(m, n) : result(m, n), 5 * gap)},
         .integer = {form == TRANSPOSED_A, form == TRANSPOSED_B, (features & ADDING) != 0},
         .is_large = m * n * k > 200000);
}

static void add_product_cases(void)
{
    static const int64_t sizes[][3] = {
        {0, 3, 4},       {3, 0, 4},      {3, 4, 0},      {3, 4, 0},     {1, 1, 1},
        {1, 2, 128},     {22, 1, 128},   {1, 128, 22},   {22, 128, 1},  {2, 67, 33},
        {3, 5, 7},       {4, 130, 19},   {5, 17, 64},    {7, 33, 18},   {13, 49, 35},
        {22, 64, 48},    {35, 3, 70},    {1, 700, 531},  {3, 515, 301}, {22, 256, 128},
        {29, 203, 1101}, {131, 70, 515}, {301, 141, 37}, {9, 1100, 75}, {98, 150, 900},
        {1543, 9, 35},
    };
    for (int64_t i = 0; i < COUNT_OF(sizes); i++)
        for (int form = 0; form < PRODUCT_FORMS; form++) {
            const int64_t features = (i * 5 + form * 3) % 16;
            add_product_case(sizes[i], form, features);
            if (sizes[i][0] * sizes[i][1] * sizes[i][2] < 1000000)
                add_product_case(sizes[i], form, 15 - features);
        }
}

static void add_adam_cases(shape s)
{
    const int64_t r = s.rows, c = s.columns;
    int64_t *chosen = lasting_memory((r + 1) * (int64_t)sizeof *chosen);
    for (int64_t i = 0; i < r; i++)
        chosen[i] = r - i;
    for (int kind = 0; kind < 3; kind++) {
        const int64_t rows = kind == 1 ? r + 2 : r;
        CASE(FEINT_OP_ADAM,
             .in = {reals(r, c), only_if(kind == 1, given_integers(r, 1, chosen)),
                    only_if(kind > 0, reals_between(1, 1, 4, 9))},
             .out = {reals(rows, c), reals(rows, c), reals_between(rows, c, 0.01, 1)},
             .real = {0.9, 0.99, 0.3, 0.01, kind ? 0.95 : 1, kind == 1 ? 1 : 50},
             .is_large = s.is_large);
    }
}

/* `spread` is how much the steps' epsilons differ. */
static void add_replay_case(int64_t columns, double beta2, double spread)
{
    enum { STEPS = 400, HORIZON = 90 };
    static const int64_t sleepers[] = {3, 1,  399, 0, 17, 5, 6, 300, 100,
                                       2, 90, 0,   5, 2,  7, 1, 0,   9};
    const operand history = reals_between(2, STEPS, 0.05 * (1 - spread), 0.05);
    const operand powers = reals(2, HORIZON);
    float *values = powers.values;
    for (int j = 0; j < HORIZON; j++) {
        values[j] = (float)pow(0.8 / sqrt(beta2), j + 1);
        values[HORIZON + j] = (float)pow(beta2, -(j + 1) / 2.0);
    }
    CASE(FEINT_OP_ADAM_REPLAY, .in = {given_integers(6, 3, sleepers), history, powers},
         .out = {reals(7, columns), reals(7, columns),
                 sprinkled(reals_between(7, columns, 0, 0.01), 5, 0)},
         .real = {0.8, beta2});
}

void add_dense_cases(void)
{
    for (int64_t i = 0; i < COUNT_OF(shapes); i++) {
        add_block_cases(shapes[i]);
        add_elementwise_cases(shapes[i]);
        add_row_cases(shapes[i]);
        add_adam_cases(shapes[i]);
    }
    CASE(FEINT_OP_GATHER, .in = {reals(150, 3), integers_below(200, 1, 150)},
         .out = {result(200, 3)}, .gradients = IN0); /* repeats that lie far apart */
    add_map_cases();
    add_extreme_row_cases();
    add_product_cases();
    add_replay_case(1, 0.999, 0);
    add_replay_case(131, 0.999, 0.02);
    add_replay_case(37, 0.999, 0.9);
    add_replay_case(37, 0.9, 0);
}

void add_rms_norm_cases(void)
{
    static const int64_t sizes[][2] = {{0, 5}, {1, 1}, {3, 7}, {5, 16}, {4, 67}, {300, 768}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const int64_t r = sizes[i][0], c = sizes[i][1];
        CASE(FEINT_OP_RMS_NORM, .in = {reals_between(r, c, -1, 4), reals(1, c)},
             .out = {result(r, c), result(r, 1)}, .real = {i % 2 ? 0.5 : 1e-6},
             .gradients = IN0 | IN1, .is_large = r > 100);
    }
    CASE(FEINT_OP_RMS_NORM, .in = {sprinkled(reals(2, 9), 1, 0), reals(1, 9)},
         .out = {result(2, 9), result(2, 1)}, .real = {1e-6}, .gradients = IN0 | IN1,
         .is_extreme = true);
    CASE(FEINT_OP_RMS_NORM, .in = {reals(1, 9), reals(1, 9)}, .out = {result(1, 9), result(1, 1)},
         .real = {1e-6}, .gradients = IN0 | IN1, .shared = IN0 | IN1);
}

void add_swish_cases(void)
{
    static const int64_t sizes[][2] = {{0, 5}, {1, 1}, {3, 7}, {4, 67}, {200, 400}};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int extreme = 0; extreme < 2; extreme++) {
            const int64_t r = sizes[i][0], c = sizes[i][1];
            const double reach = extreme ? 1000 : 4;
            CASE(FEINT_OP_SWISH, .in = {reals_between(r, c, -reach, reach)}, .out = {result(r, c)},
                 .real = {i % 2 ? 1 : 1.6, i % 2 ? 0 : 0.07}, .gradients = IN0, .is_large = r > 100,
                 .is_extreme = extreme);
        }
}
