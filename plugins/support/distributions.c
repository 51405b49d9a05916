#include "support/distributions.h"

#include <float.h>
#include <math.h>

double binomial_range(int64_t trials, double chance, int64_t least, int64_t most)
{
    const double n = (double)trials, log_odds = log(chance) - log1p(-chance);
    double log_term = n * log1p(-chance), total = 0;
    for (int64_t k = 0; k <= most && k <= trials; k++) {
        total += k >= least ? exp(log_term) : 0;
        log_term += log((n - (double)k) / (double)(k + 1)) + log_odds;
    }
    return fmin(total, 1);
}

/* The finite series for P(|T| < t): Abramowitz and Stegun 26.7.3 and 26.7.4. Continued without end
 * it adds up to 1, so the further terms give a small tail without cancellation. */
double student_tail(double t, int64_t freedom)
{
    if (freedom < 1)
        return NAN;
    const double angle = atan(t / sqrt((double)freedom)), cosine = cos(angle);
    double term = freedom % 2 ? cosine : 1, series = 0;
    int64_t k = freedom % 2;
    for (; k < freedom - 1; k += 2) {
        series += term;
        term *= cosine * cosine * (double)(k + 1) / (double)(k + 2);
    }
    const double within =
        freedom % 2 ? (angle + sin(angle) * series) / M_PI_2 : sin(angle) * series;
    if (!(within > 1 - 1e-6))
        return (1 - within) / 2;

    double rest = 0;
    for (; term > DBL_EPSILON * rest && term > DBL_MIN; k += 2) {
        rest += term;
        term *= cosine * cosine * (double)(k + 1) / (double)(k + 2);
    }
    return sin(angle) * rest / (freedom % 2 ? M_PI : 2);
}

double student_quantile(double tail, int64_t freedom)
{
    double low = 0, high = 1e6;
    for (int halving = 0; halving < 60; halving++) {
        const double middle = (low + high) / 2;
        *(student_tail(middle, freedom) > tail ? &low : &high) = middle;
    }
    return freedom < 1 ? NAN : high;
}

void moments_add(moments *to, double value)
{
    const double before = value - to->mean;
    to->mean += before / (double)++to->count;
    to->squares += before * (value - to->mean);
}

double standard_error(moments of)
{
    return of.count < 2 ? NAN : sqrt(of.squares / (double)(of.count - 1) / (double)of.count);
}
