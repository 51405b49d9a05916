#include "proportions.h"

#include <math.h>

enum { HALVINGS = 50 };

static const double tail = 0.025; /* on each side */
static const estimate no_estimate = {NAN, NAN, NAN};

/* The z that a standard normal variable exceeds with this chance. */
static double normal_quantile(double chance)
{
    double low = 0, high = 10;
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (low + high) / 2;
        *(erfc(middle / sqrt(2)) / 2 > chance ? &low : &high) = middle;
    }
    return low;
}

estimate share_estimate(proportion of)
{
    if (!(of.trials > 0))
        return no_estimate;
    const double z = normal_quantile(tail), share = of.hits / of.trials;
    const double centre = of.hits + z * z / 2, scale = of.trials + z * z;
    const double reach = z * sqrt(of.hits * (1 - share) + z * z / 4);
    return (estimate){share, of.hits > 0 ? (centre - reach) / scale : 0,
                      of.hits < of.trials ? (centre + reach) / scale : 1};
}

/* The score statistic for "the first share is `ratio` times the second". It falls as that grows. */
static double ratio_score(proportion first, proportion second, double ratio)
{
    const double a = (first.trials + second.trials) * ratio, c = first.hits + second.hits;
    const double b = (first.trials + second.hits) * ratio + first.hits + second.trials;
    const double q = 2 * c / (b + sqrt(fmax(b * b - 4 * a * c, 0))), p = ratio * q; /* likeliest */
    const double variance =
        p * (1 - p) / first.trials + ratio * ratio * q * (1 - q) / second.trials;
    const double difference = first.hits / first.trials - ratio * second.hits / second.trials;
    return variance > 0 ? difference / sqrt(variance) : 0;
}

/* The ratio at which the score falls to `z`, or `limit` if that is less. */
static double ratio_at_score(proportion first, proportion second, double z, double limit)
{
    if (ratio_score(first, second, limit) >= z)
        return limit;
    double low = 0, high = limit;
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (low + high) / 2;
        *(ratio_score(first, second, middle) > z ? &low : &high) = middle;
    }
    return low;
}

estimate ratio_to_greatest(const proportion *shares, int64_t count, int64_t which)
{
    const proportion own = shares[which];
    double greatest = 0, others = -1;
    for (int64_t i = 0; i < count; i++) {
        others += shares[i].trials > 0;
        greatest =
            shares[i].trials > 0 ? fmax(greatest, shares[i].hits / shares[i].trials) : greatest;
    }
    if (!(own.trials > 0) || others < 1 || greatest == 0)
        return no_estimate;

    const double low_z = normal_quantile(tail), high_z = -normal_quantile(tail / others);
    estimate ratio = {own.hits / own.trials / greatest, 1, 1};
    for (int64_t i = 0; i < count; i++) {
        if (i == which || !(shares[i].trials > 0))
            continue;
        ratio.low = ratio_at_score(own, shares[i], low_z, ratio.low);
        ratio.high = ratio_at_score(own, shares[i], high_z, ratio.high);
    }
    return ratio;
}
