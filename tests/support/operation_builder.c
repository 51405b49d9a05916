#include "support/operation_builder.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CASES = 1024 };

static operation_case cases[MOST_CASES];
static int64_t case_count;

void add_case(operation_case added)
{
    assert_true(case_count < MOST_CASES);
    cases[case_count++] = added;
}

const operation_case *operation_cases(int64_t *count)
{
    if (case_count == 0) {
        add_dense_cases();
        add_sequence_cases();
        add_rms_norm_cases();
        add_swish_cases();
        add_pattern_cases();
        add_linear_cases();
        add_tree_cases();
    }
    *count = case_count;
    return cases;
}

void *lasting_memory(int64_t bytes)
{
    static void **latest; /* a chain, so that the leak checker can reach every block */
    void **block = calloc(1, sizeof *block + (size_t)bytes + 1);
    assert_non_null(block);
    *block = latest;
    latest = block;
    return block + 1;
}

static uint64_t next_key(void)
{
    static uint64_t operands;
    return feint_random_key(1, operands++);
}

operand result(int64_t rows, int64_t columns)
{
    return (operand){.type = FEINT_F32, .rows = rows, .columns = columns};
}

operand private_result(int64_t rows, int64_t columns)
{
    return (operand){.type = FEINT_F32, .rows = rows, .columns = columns, .is_private = true};
}

operand reals_between(int64_t rows, int64_t columns, double low, double high)
{
    const uint64_t key = next_key();
    float *values = lasting_memory(rows * columns * (int64_t)sizeof *values);
    for (int64_t i = 0; i < rows * columns; i++)
        values[i] = (float)(low + (high - low) * feint_random_uniform(key, (uint64_t)i));
    return (operand){.type = FEINT_F32, .rows = rows, .columns = columns, .values = values};
}

operand reals(int64_t rows, int64_t columns)
{
    return reals_between(rows, columns, -1, 1);
}

operand integers_below(int64_t rows, int64_t columns, int64_t bound)
{
    const uint64_t key = next_key();
    int64_t *values = lasting_memory(rows * columns * (int64_t)sizeof *values);
    for (int64_t i = 0; i < rows * columns; i++)
        values[i] = feint_random_below(key, (uint64_t)i, bound);
    return (operand){.type = FEINT_I64, .rows = rows, .columns = columns, .values = values};
}

operand given_integers(int64_t rows, int64_t columns, const int64_t *values)
{
    const operand made = integers_below(rows, columns, 1);
    memcpy(made.values, values, (size_t)(rows * columns) * sizeof *values);
    return made;
}

operand padded(operand plain, int64_t padding)
{
    plain.padding = padding;
    return plain;
}

operand only_if(bool wanted, operand optional)
{
    return wanted ? optional : (operand){0};
}

operand sprinkled(operand plain, int64_t interval, float value)
{
    float *values = plain.values;
    for (int64_t i = interval - 1; i < plain.rows * plain.columns; i += interval)
        values[i] = value;
    return plain;
}
