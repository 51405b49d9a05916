/* The words in which the operation cases are written. All memory lasts until the program ends. */
#ifndef SUPPORT_OPERATION_BUILDER_H
#define SUPPORT_OPERATION_BUILDER_H

#include "base/memory.h"
#include "support/operation_cases.h"

#define CASE(name, ...) add_case((operation_case){.operation = name, __VA_ARGS__})

enum { IN0 = 1, IN1 = 2, IN2 = 4, IN3 = 8 };

void add_case(operation_case added);

/* Zeroed. */
void *lasting_memory(int64_t bytes);

/* Random values: between -1 and 1, between two bounds, and from 0 to `bound` - 1. */
operand reals(int64_t rows, int64_t columns);
operand reals_between(int64_t rows, int64_t columns, double low, double high);
operand integers_below(int64_t rows, int64_t columns, int64_t bound);

operand given_integers(int64_t rows, int64_t columns, const int64_t *values);

/* Outputs that the operation overwrites. */
operand result(int64_t rows, int64_t columns);
operand private_result(int64_t rows, int64_t columns);

operand padded(operand plain, int64_t padding);
operand only_if(bool wanted, operand optional);

/* Sets every `interval`th element. */
operand sprinkled(operand plain, int64_t interval, float value);

void add_dense_cases(void);
void add_sequence_cases(void);
void add_rms_norm_cases(void);
void add_swish_cases(void);
void add_pattern_cases(void);
void add_tree_cases(void);
void add_linear_cases(void);

#endif
