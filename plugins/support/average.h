/* A running mean. */
#ifndef SUPPORT_AVERAGE_H
#define SUPPORT_AVERAGE_H

#include <math.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct average {
    double sum;
    int64_t count;
} average;

/* Passes over NaN, which stands for "not defined in this case". */
static inline void average_add(average *into, double value)
{
    if (!isnan(value))
        *into = (average){into->sum + value, into->count + 1};
}

/* NaN if nothing was added. */
static inline double average_of(average values)
{
    return values.count ? values.sum / (double)values.count : NAN;
}

#endif
