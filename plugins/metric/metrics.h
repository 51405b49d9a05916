/* What the metrics share. */
#ifndef METRIC_METRICS_H
#define METRIC_METRICS_H

#include <feint/metric.h>
#include <math.h>
#include <stdbool.h>

extern const feint_plugin f1_plugin, attention_ratio_plugin, group_gap_plugin, correlation_plugin;

enum { ANY_HEAD = FEINT_METRIC_TAKES_LABEL_SETS | FEINT_METRIC_TAKES_NUMBERS };

/* Of a head for several labels: whether it gives the kth. */
static inline bool gives_label(const feint_outcome *outcome, int64_t k)
{
    return outcome->probabilities[k] > 0.5F;
}

/* How many statistics a struct of doubles holds. */
#define STATISTICS_IN(type) ((int64_t)(sizeof(type) / sizeof(double)))

#define METRIC_INTERFACE(...)                                                                      \
    FEINT_INTERFACES(                                                                              \
        FEINT_INTERFACE(FEINT_METRIC, (&(const feint_metric){sizeof(feint_metric), __VA_ARGS__})))

/* The mean of nothing is no value. */
static inline double mean_of(double sum, double count)
{
    return count > 0 ? sum / count : NAN;
}

/* A share of nothing is 0, as precision and recall have it. */
static inline double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static inline double f_score(double precision, double recall)
{
    return share_of(2 * precision * recall, precision + recall);
}

#endif
