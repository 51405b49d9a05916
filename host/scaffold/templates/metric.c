/* How often the attention gives a model away: the share of its decisions in which some head
 * puts more than a threshold on one marked word. <feint/metric.h> has the contract. */
#include <feint/metric.h>
#include <math.h>

/* An instance. The host fills in the first field, and one for each option. */
struct alarm {
    const feint_host *host;
    double threshold;
};

/* The running totals are the host's, so that it can add them up over batches and ranks. */
enum { ALARMS, DECISIONS, STATISTICS };

static int64_t statistics(void *self, int64_t classes)
{
    (void)self, (void)classes;
    return STATISTICS;
}

static float most_on_a_marked_word(const feint_outcome *outcome, int64_t decision)
{
    float most = 0;
    for (int64_t key = decision * outcome->keys; key < (decision + 1) * outcome->keys; key++)
        for (int64_t head = 0; outcome->marks[key] && head < outcome->heads; head++)
            most = fmaxf(most, outcome->attention[key * outcome->heads + head]);
    return most;
}

static feint_status add(void *self, const feint_outcome *outcome, double *totals)
{
    const struct alarm *alarm = self;
    for (int64_t decision = 0; decision < outcome->decisions; decision++)
        totals[ALARMS] += most_on_a_marked_word(outcome, decision) > alarm->threshold;
    totals[DECISIONS] += (double)outcome->decisions;
    return FEINT_OK;
}

static feint_status finish(void *self, const double *totals, const feint_scores *scores)
{
    (void)self;
    const double decisions = totals[DECISIONS];
    scores->put(scores, NULL, decisions > 0 ? 100 * totals[ALARMS] / decisions : NAN);
    return FEINT_OK;
}

static const feint_metric metric = {
    .size = sizeof metric, .statistics = statistics, .add = add, .finish = finish};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_MODEL | FEINT_NEEDS_MARKS,
    .instance_size = sizeof(struct alarm),
    .kind = "metric",
    .name = "my-metric",
    .summary = "The percentage of decisions in which a marked word stands out.",
    .options = FEINT_OPTIONS(
        FEINT_REAL(struct alarm, threshold, "0.25", 0, 1, "The weight above which it does.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_METRIC, &metric)),
};

FEINT_LIBRARY(&plugin);
