/* 95% intervals for shares, and for their ratios. */
#ifndef METRIC_PROPORTIONS_H
#define METRIC_PROPORTIONS_H

#include <stdint.h>

/* `hits` of `trials`; both are statistics. */
typedef struct proportion {
    double hits, trials;
} proportion;

/* All NaN where there is no value. */
typedef struct estimate {
    double value, low, high;
} estimate;

/* With Wilson's score interval. */
estimate share_estimate(proportion of);

/* One of `count` shares over the greatest of them. That is the least of its ratios to each, so each
 * end is the least end of Koopman's score intervals for those. The upper one takes Bonferroni's
 * correction, since the data chose the share to compare with. */
estimate ratio_to_greatest(const proportion *shares, int64_t count, int64_t which);

#endif
