/* Compares a gradient with finite differences of its function. */
#ifndef CHECK_DIFFERENCES_H
#define CHECK_DIFFERENCES_H

#include <feint/abi.h>

typedef struct gradient_check {
    float *values; /* moved, and put back */
    int64_t count;
    feint_status (*evaluate)(void *context, double *result); /* at the present values */
    feint_status (*differentiate)(void *context, const float **gradient); /* likewise */
    void *context;
} gradient_check;

/* Along the gradient, which shows a wrong size, and along a random line, which shows a part that
 * is missing. Differences mislead at a kink, so after a failure nearby points decide. */
feint_status check_finite_differences(const gradient_check *test);

#endif
