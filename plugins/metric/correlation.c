/* Pearson's correlation of a regression's predictions with its targets. */
#include "metrics.h"

struct moments {
    double count;
    double x, y; /* sums of the predictions, and of the targets */
    double xx, yy, xy;
};

static int64_t statistics_of(void *self, int64_t classes)
{
    (void)self, (void)classes;
    return STATISTICS_IN(struct moments);
}

/* Without targets, there are classes, and so no value. */
static feint_status add(void *self, const feint_outcome *outcome, double *statistics)
{
    (void)self;
    struct moments *sums = (struct moments *)statistics;
    if (!outcome->targets)
        return FEINT_OK;
    const double x = *outcome->probabilities, y = *outcome->targets;
    *sums = (struct moments){sums->count + 1,  sums->x + x,      sums->y + y,
                             sums->xx + x * x, sums->yy + y * y, sums->xy + x * y};
    return FEINT_OK;
}

/* The count squared, times the variance; 0 if rounding alone could explain it. */
static double spread(double count, double sum, double squares)
{
    const double difference = count * squares - sum * sum;
    return difference > 1e-12 * count * squares ? difference : 0;
}

static feint_status finish(void *self, const double *statistics, const feint_scores *scores)
{
    (void)self;
    const struct moments *s = (const struct moments *)statistics;
    const double both = sqrt(spread(s->count, s->x, s->xx) * spread(s->count, s->y, s->yy));
    scores->put(scores, NULL, 100 * mean_of(s->count * s->xy - s->x * s->y, both));
    return FEINT_OK;
}

const feint_plugin correlation_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MODEL | FEINT_NEEDS_LABELS,
    .kind = "metric",
    .name = "correlation",
    .summary = "Pearson's correlation of a regression's predictions with the labels, from -100 to "
               "100. Other models have no value.",
    .interfaces = METRIC_INTERFACE(.flags = FEINT_METRIC_TAKES_NUMBERS, .statistics = statistics_of,
                                   .add = add, .finish = finish),
};
