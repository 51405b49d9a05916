/* chrF (Popović 2015) with sacreBLEU's defaults. */
#include "text_metrics.h"

enum { ORDERS = 6, BETA = 2 };

struct counts {
    double hypothesis[ORDERS];
    double reference[ORDERS];
    double matches[ORDERS];
};

struct totals {
    corpus_size size;
    struct counts counts;
};

static feint_status chrf_create(void *self)
{
    ((text_metric *)self)->by = BY_CHARACTERS;
    return FEINT_OK;
}

static int64_t chrf_statistics(void *self, int64_t classes)
{
    (void)self, (void)classes;
    return STATISTICS_IN(struct totals);
}

/* Precision and recall are means over the orders that both sides have. */
static double chrf_of(const struct counts *counts)
{
    double precision = 0, recall = 0, orders = 0;
    for (int order = 0; order < ORDERS; order++)
        if (counts->hypothesis[order] > 0 && counts->reference[order] > 0) {
            precision += counts->matches[order] / counts->hypothesis[order];
            recall += counts->matches[order] / counts->reference[order];
            orders++;
        }
    precision = share_of(precision, orders);
    recall = share_of(recall, orders);
    return 100 * share_of((1 + BETA * BETA) * precision * recall, BETA * BETA * precision + recall);
}

/* An order that the reference is too short for is not held against the hypothesis. */
static struct counts count_against(ngrams *set, int64_t reference)
{
    struct counts counts = {0};
    for (int64_t order = 1; order <= ORDERS && ngrams_count(set, reference, order) > 0; order++) {
        counts.hypothesis[order - 1] = (double)ngrams_count(set, 0, order);
        counts.reference[order - 1] = (double)ngrams_count(set, reference, order);
        counts.matches[order - 1] = (double)ngrams_matches(set, order, reference, reference);
    }
    return counts;
}

static feint_status chrf_add(void *self, const feint_outcome *outcome, double *statistics)
{
    text_metric *metric = self;
    struct totals *totals = (struct totals *)statistics;
    FEINT_TRY(text_metric_read(metric, outcome, &totals->size));
    struct counts best = count_against(&metric->ngrams, 1);
    for (int64_t reference = 2; reference <= outcome->reference_count; reference++) {
        const struct counts counts = count_against(&metric->ngrams, reference);
        if (chrf_of(&counts) > chrf_of(&best))
            best = counts;
    }
    for (int order = 0; order < ORDERS; order++) {
        totals->counts.hypothesis[order] += best.hypothesis[order];
        totals->counts.reference[order] += best.reference[order];
        totals->counts.matches[order] += best.matches[order];
    }
    return FEINT_OK;
}

static feint_status chrf_finish(void *self, const double *statistics, const feint_scores *scores)
{
    const struct totals *totals = (const struct totals *)statistics;
    text_metric_put(self, scores, &totals->size, chrf_of(&totals->counts),
                    "eff:yes|nc:6|nw:0|space:no|as:sacrebleu-2.6");
    return FEINT_OK;
}

const feint_plugin chrf_plugin = {
    TEXT_METRIC_BASICS,
    .name = "chrf",
    .summary = "The F-score of character n-grams (chrF2), with sacreBLEU's defaults.",
    .create = chrf_create,
    .interfaces =
        METRIC_INTERFACE(.statistics = chrf_statistics, .add = chrf_add, .finish = chrf_finish),
};
