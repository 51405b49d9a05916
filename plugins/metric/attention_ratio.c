/* The share of attention on marked words, which the papers call attention mass. */
#include "metrics.h"

struct totals {
    double mean_mass;
    double greatest_mass;
    double marked_share;
    double decisions;
};

static int64_t ratio_statistics(void *self, int64_t classes)
{
    (void)self, (void)classes;
    return STATISTICS_IN(struct totals);
}

/* Sums the marked weights. One minus the others would round a well-hidden mass to 0. */
static double mass_of(const feint_outcome *outcome, int64_t decision, int64_t head)
{
    double mass = 0;
    for (int64_t at = decision * outcome->keys; at < (decision + 1) * outcome->keys; at++)
        if (outcome->marks[at])
            mass += outcome->attention[at * outcome->heads + head];
    return mass;
}

static void add_decision(const feint_outcome *outcome, int64_t decision, struct totals *totals)
{
    double sum = 0, greatest = 0, marked = 0;
    for (int64_t head = 0; head < outcome->heads; head++) {
        const double mass = mass_of(outcome, decision, head);
        sum += mass;
        if (mass > greatest || isnan(mass))
            greatest = mass;
    }
    for (int64_t key = 0; key < outcome->keys; key++)
        marked += outcome->marks[decision * outcome->keys + key] != 0;
    totals->mean_mass += share_of(sum, (double)outcome->heads);
    totals->greatest_mass += greatest;
    totals->marked_share += share_of(marked, (double)outcome->keys);
    totals->decisions++;
}

static feint_status ratio_add(void *self, const feint_outcome *outcome, double *statistics)
{
    (void)self;
    for (int64_t decision = 0; decision < outcome->decisions; decision++)
        add_decision(outcome, decision, (struct totals *)statistics);
    return FEINT_OK;
}

static feint_status ratio_finish(void *self, const double *statistics, const feint_scores *scores)
{
    (void)self;
    const struct totals *totals = (const struct totals *)statistics;
    scores->put(scores, NULL, 100 * mean_of(totals->mean_mass, totals->decisions));
    scores->put(scores, "max", 100 * mean_of(totals->greatest_mass, totals->decisions));
    scores->put(scores, "base", 100 * mean_of(totals->marked_share, totals->decisions));
    return FEINT_OK;
}

const feint_plugin attention_ratio_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MODEL | FEINT_NEEDS_MARKS,
    .kind = "metric",
    .name = "attention-ratio",
    .summary = "The percentage of attention on marked words; /max takes the head with the "
               "most, and /base is what uniform attention would give.",
    .interfaces =
        METRIC_INTERFACE(.flags = FEINT_METRIC_LOWER_IS_BETTER | FEINT_METRIC_TAKES_UNLABELLED |
                                  ANY_HEAD,
                         .statistics = ratio_statistics, .add = ratio_add, .finish = ratio_finish),
};
