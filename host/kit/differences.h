/* Compares a gradient with finite differences of its function. */
#ifndef KIT_DIFFERENCES_H
#define KIT_DIFFERENCES_H

#include <feint/abi.h>

typedef struct slope_test {
    float *values; /* moved, and put back */
    const float *gradient;
    int64_t count;
    feint_status (*evaluate)(void *context, double *result); /* at the present values */
    void *context;
} slope_test;

/* Along the gradient, which shows a wrong size, and along a random line, which shows a part that
 * is missing. */
feint_status check_slopes(const slope_test *test);

#endif
