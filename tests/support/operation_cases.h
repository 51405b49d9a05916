/* One list of calls of every operation, with which any back end is held to the reference kernels.
 * It has odd and empty sizes, strides, optional inputs, extreme values and shared gradients. */
#ifndef SUPPORT_OPERATION_CASES_H
#define SUPPORT_OPERATION_CASES_H

#include <feint/backend.h>

#include "support/harness.h"

/* An input or an output. One that the call leaves out has no type. */
typedef struct operand {
    uint32_t type;
    int64_t rows;
    int64_t columns;
    int64_t padding;   /* elements between rows */
    void *values;      /* without padding; an output that has none starts as NaN */
    bool is_private;   /* what it holds is the back end's own business */
    bool is_parameter; /* it has a version */
} operand;

typedef struct operation_case {
    const char *operation;
    operand in[FEINT_MOST_INPUTS];
    operand out[FEINT_MOST_OUTPUTS];
    int64_t integer[FEINT_MOST_SCALARS];
    double real[FEINT_MOST_SCALARS];
    unsigned gradients; /* bit i: input i has one */
    unsigned shared;    /* those of them that are the same memory */
    bool is_large;      /* it takes millions of operations, to reach threads and blocking */
    bool is_extreme;    /* finite differences say nothing about it */
} operation_case;

/* The list lasts until the program ends. */
const operation_case *operation_cases(int64_t *count);

typedef struct conformance {
    const char *operation; /* only this one; NULL for all */
    bool skip_large;
    bool is_older;        /* than some operations, which it may therefore lack */
    bool rounds_products; /* to bf16 or TF32, so that FEINT_OP_MATMUL may be that far off */
} conformance;

/* Runs the cases on a started back end, through its public interface. Returns NULL if all is well,
 * or else the first fault: a wrong value, a write outside the outputs, equal calls with unequal
 * bits, a stale copy of a parameter, a failure or a missing operation. An optional operation that
 * is missing is no fault, and is printed as unsupported. */
const char *find_nonconformance(stage *backend, conformance demands);

void assert_backend_conforms(stage *backend, conformance demands);

/* Holds the back end's gradients to finite differences of its own forward pass. */
void assert_gradients_match_differences(stage *backend);

/* Opens a back end, and starts it on device 0. */
stage *start_backend(const char *name, const char *const *options, int32_t threads);

const feint_backend *backend_of(const stage *backend);

#endif
