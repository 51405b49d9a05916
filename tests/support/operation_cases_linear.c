/* The cases of a product with its epilogue. */
#include "support/operation_builder.h"

enum { TRANSPOSED = 1, WITH_BIAS = 2, WITH_GATE = 4, WITH_RESIDUAL = 8, KEEPING = 16, VARIED = 32 };

typedef struct activation {
    int64_t function;
    double linear, cubic;
} activation;

static void add_linear_case(const int64_t size[3], activation f, int64_t features)
{
    const int64_t m = size[0], n = size[1], k = size[2], gap = features % 3 == 0;
    const double most = k > 100 ? 0.1 : 0.3; /* sums stay near 1, where the functions bend */
    operand weight =
        features & TRANSPOSED ? reals_between(n, k, -most, most) : reals_between(k, n, -most, most);
    weight.is_parameter = features % 5 != 0;
    CASE(FEINT_OP_LINEAR,
         .in = {padded(reals(m, k), gap), padded(weight, 2 * gap),
                only_if(features & WITH_BIAS, reals(1, n)),
                only_if(features & WITH_GATE, reals(m, n)),
                only_if(features & WITH_RESIDUAL, reals(m, n))},
         .out = {result(m, n), only_if(features & KEEPING, result(m, n))},
         .integer = {0, features & TRANSPOSED, 0, f.function}, .real = {f.linear, f.cubic},
         .is_large = m * n * k > 200000);
}

void add_linear_cases(void)
{
    static const activation functions[] = {
        {0, 0, 0},      {FEINT_GELU, 0, 0},    {0, 1, 0}, {FEINT_TANH, 0, 0}, {FEINT_RELU, 0, 0},
        {0, 1.6, 0.07}, {FEINT_SIGMOID, 0, 0},
    };
    static const int64_t sizes[][3] = {
        {0, 3, 4},     {3, 0, 4},     {3, 4, 0},       {1, 1, 1},       {1, 67, 33},
        {3, 5, 7},     {4, 130, 19},  {13, 49, 35},    {22, 64, 48},    {35, 3, 70},
        {1, 700, 531}, {9, 1100, 75}, {29, 203, 1101}, {131, 270, 515},
    };
    for (int64_t i = 0, n = 0; i < COUNT_OF(sizes); i++)
        for (int round = 0; round < 3; round++, n++)
            add_linear_case(sizes[i], functions[n % COUNT_OF(functions)], n * 11 % VARIED);
}
