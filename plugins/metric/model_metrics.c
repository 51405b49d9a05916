/* The library of metrics that read a model's own outputs, and the two that are plain means. */
#include "metrics.h"

struct mean {
    double sum;
    double decisions;
};

static int64_t mean_statistics(void *self, int64_t classes)
{
    (void)self, (void)classes;
    return STATISTICS_IN(struct mean);
}

static feint_status mean_finish(void *self, const double *statistics, const feint_scores *scores)
{
    (void)self;
    const struct mean *totals = (const struct mean *)statistics;
    scores->put(scores, NULL, mean_of(totals->sum, totals->decisions));
    return FEINT_OK;
}

struct accuracy {
    const feint_host *host;
    int64_t classes;
};

static int64_t accuracy_statistics(void *self, int64_t classes)
{
    ((struct accuracy *)self)->classes = classes;
    return STATISTICS_IN(struct mean);
}

static bool is_right(const struct accuracy *accuracy, const feint_outcome *outcome,
                     int64_t decision)
{
    if (!outcome->targets)
        return outcome->predicted[decision] == outcome->expected[decision];
    for (int64_t k = 0; k < accuracy->classes; k++)
        if (gives_label(outcome, k) != (outcome->targets[k] > 0))
            return false;
    return true;
}

static feint_status accuracy_add(void *self, const feint_outcome *outcome, double *statistics)
{
    struct mean *totals = (struct mean *)statistics;
    for (int64_t i = 0; i < outcome->decisions; i++)
        totals->sum += is_right(self, outcome, i) ? 100 : 0;
    totals->decisions += (double)outcome->decisions;
    return FEINT_OK;
}

static feint_status loss_add(void *self, const feint_outcome *outcome, double *statistics)
{
    (void)self;
    struct mean *totals = (struct mean *)statistics;
    for (int64_t i = 0; i < outcome->decisions; i++)
        totals->sum += outcome->losses[i];
    totals->decisions += (double)outcome->decisions;
    return FEINT_OK;
}

static const feint_plugin accuracy_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MODEL,
    .instance_size = sizeof(struct accuracy),
    .kind = "metric",
    .name = "accuracy",
    .summary = "The percentage of examples, or of a generator's target tokens, predicted right.",
    .interfaces =
        METRIC_INTERFACE(.flags = FEINT_METRIC_TAKES_LABEL_SETS, .statistics = accuracy_statistics,
                         .add = accuracy_add, .finish = mean_finish),
};

static const feint_plugin loss_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MODEL,
    .kind = "metric",
    .name = "loss",
    .summary = "Mean cross-entropy in nats, per example or target token, without penalties. For a "
               "regression it is the mean squared error.",
    .interfaces =
        METRIC_INTERFACE(.flags = FEINT_METRIC_LOWER_IS_BETTER | ANY_HEAD,
                         .statistics = mean_statistics, .add = loss_add, .finish = mean_finish),
};

FEINT_LIBRARY(&accuracy_plugin, &loss_plugin, &f1_plugin, &attention_ratio_plugin,
              &group_gap_plugin, &correlation_plugin);
