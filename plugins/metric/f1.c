/* F1, precision and recall of a classifier, averaged over classes as scikit-learn does. */
#include "metrics.h"

enum { MACRO, WEIGHTED };

struct f1 {
    const feint_host *host;
    int32_t average;
    int64_t classes;
};

struct class_totals {
    double expected;
    double predicted;
    double right;
};

static int64_t f1_statistics(void *self, int64_t classes)
{
    struct f1 *f1 = self;
    f1->classes = classes;
    return classes * STATISTICS_IN(struct class_totals);
}

static bool is_class(const struct f1 *f1, int64_t id)
{
    return id >= 0 && id < f1->classes;
}

static feint_status f1_add(void *self, const feint_outcome *outcome, double *statistics)
{
    const struct f1 *f1 = self;
    struct class_totals *totals = (struct class_totals *)statistics;
    for (int64_t k = 0; outcome->targets && k < f1->classes; k++) {
        totals[k].expected += outcome->targets[k];
        totals[k].predicted += gives_label(outcome, k);
        totals[k].right += outcome->targets[k] > 0 && gives_label(outcome, k);
    }
    for (int64_t i = 0; !outcome->targets && i < outcome->decisions; i++) {
        const int64_t expected = outcome->expected[i], predicted = outcome->predicted[i];
        if (!is_class(f1, expected) || !is_class(f1, predicted))
            return feint_fail(f1->host, FEINT_BAD_INPUT,
                              "f1 met a label that is not among the model's classes");
        totals[expected].expected++;
        totals[predicted].predicted++;
        totals[expected].right += expected == predicted;
    }
    return FEINT_OK;
}

static feint_status f1_finish(void *self, const double *statistics, const feint_scores *scores)
{
    const struct f1 *f1 = self;
    const struct class_totals *totals = (const struct class_totals *)statistics;
    double f_sum = 0, precision_sum = 0, recall_sum = 0, weight_sum = 0;
    for (int64_t i = 0; i < f1->classes; i++) {
        const bool seen = totals[i].expected > 0 || totals[i].predicted > 0;
        const double weight = f1->average == WEIGHTED ? totals[i].expected : seen;
        const double precision = share_of(totals[i].right, totals[i].predicted);
        const double recall = share_of(totals[i].right, totals[i].expected);
        f_sum += weight * f_score(precision, recall);
        precision_sum += weight * precision;
        recall_sum += weight * recall;
        weight_sum += weight;
    }
    scores->put(scores, NULL, 100 * mean_of(f_sum, weight_sum));
    scores->put(scores, "precision", 100 * mean_of(precision_sum, weight_sum));
    scores->put(scores, "recall", 100 * mean_of(recall_sum, weight_sum));
    scores->sign(scores, f1->average == WEIGHTED ? "average:weighted" : "average:macro");
    return FEINT_OK;
}

const feint_plugin f1_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MODEL | FEINT_NEEDS_LABELS,
    .instance_size = sizeof(struct f1),
    .kind = "metric",
    .name = "f1",
    .summary = "A classifier's F1 averaged over classes, with /precision and /recall.",
    .options = FEINT_OPTIONS(FEINT_CHOICE(
        struct f1, average, "macro", "macro|weighted",
        "macro gives one vote to each class that is expected or predicted; weighted gives a class "
        "as many votes as it has examples.")),
    .interfaces = METRIC_INTERFACE(.flags = FEINT_METRIC_TAKES_LABEL_SETS,
                                   .statistics = f1_statistics, .add = f1_add, .finish = f1_finish),
};
