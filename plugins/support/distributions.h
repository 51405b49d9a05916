/* The tail probabilities that statistical tests need. */
#ifndef SUPPORT_DISTRIBUTIONS_H
#define SUPPORT_DISTRIBUTIONS_H

#include <stdint.h>

/* P(least <= X <= most), for X the successes in `trials` with that chance each. */
double binomial_range(int64_t trials, double chance, int64_t least, int64_t most);

/* P(T > t) in Student's distribution; NaN without a degree of freedom. */
double student_tail(double t, int64_t freedom);

/* The t whose tail is `tail`, which is below a half. */
double student_quantile(double tail, int64_t freedom);

/* A running mean and variance, by Welford's method. Starts zeroed. */
typedef struct moments {
    int64_t count;
    double mean, squares;
} moments;

void moments_add(moments *to, double value);

/* Of the mean; NaN for fewer than two values. */
double standard_error(moments of);

#endif
