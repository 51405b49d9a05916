#include "reference/reference.h"

#include <math.h>
#include <string.h>

const feint_operation *const reference_families[] = {
    reference_blocks,
    reference_elementwise,
    reference_rows,
    reference_segments,
    reference_attention,
    reference_self_attention,
    reference_tree_attention,
    reference_recurrence,
    reference_optimizers,
    reference_linear,
    NULL,
};

const feint_operation *find_operation(const feint_operation *const *families, const char *name)
{
    for (; *families; families++)
        for (const feint_operation *operation = *families; operation->name; operation++)
            if (strcmp(operation->name, name) == 0)
                return operation;
    return NULL;
}

double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

double log_sum_exp(const float *values, int64_t count, int64_t stride)
{
    double greatest = values[0];
    for (int64_t i = 1; i < count; i++)
        if (values[i * stride] > greatest)
            greatest = values[i * stride];
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += exp(values[i * stride] - greatest);
    return greatest + log(sum);
}

double dropout_factor(uint64_t key, int64_t lane, double rate)
{
    const bool dropped = feint_random_lane(key, (uint32_t)lane) < feint_dropout_threshold(rate);
    return dropped ? 0 : 1 / (1 - rate);
}
