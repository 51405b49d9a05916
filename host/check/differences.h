/* Compares a gradient with finite differences of its function. */
#ifndef CHECK_DIFFERENCES_H
#define CHECK_DIFFERENCES_H

#include <feint/abi.h>

typedef struct gradient_check {
    float *values; /* moved, and put back */
    const float *gradient;
    int64_t count;
    feint_status (*evaluate)(void *context, double *result); /* at the present values */
    void *context;
} gradient_check;

/* Along the gradient, which shows a wrong size, and along a random line, which shows a part that
 * is missing. */
feint_status check_finite_differences(const gradient_check *test);

#endif
