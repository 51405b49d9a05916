/* Corpus BLEU as three tools compute it. They differ in their tokens, in how they count a sentence
 * too short for an order, and in what they make of an order without a match. */
#include <inttypes.h>

#include "text_metrics.h"

enum { ORDERS = 4 };

struct totals {
    corpus_size size;
    double hypothesis_length;
    double reference_length;
    double matches[ORDERS];
    double ngrams[ORDERS];
};

static int64_t bleu_statistics(void *self, int64_t classes)
{
    (void)self, (void)classes;
    return STATISTICS_IN(struct totals);
}

/* The shorter of two that are as close. */
static int64_t closest_reference_length(const ngrams *set)
{
    const int64_t wanted = ngrams_count(set, 0, 1);
    int64_t closest = ngrams_count(set, 1, 1);
    for (int64_t reference = 2; reference < set->sentences; reference++) {
        const int64_t length = ngrams_count(set, reference, 1);
        const int64_t gain = imaxabs(closest - wanted) - imaxabs(length - wanted);
        if (gain > 0 || (gain == 0 && length < closest))
            closest = length;
    }
    return closest;
}

/* A sentence counts as having at least `fewest` n-grams of each order. */
static feint_status add_sentence(text_metric *metric, const feint_outcome *outcome, tokenisation by,
                                 int64_t fewest, double *statistics)
{
    struct totals *totals = (struct totals *)statistics;
    ngrams *set = &metric->ngrams;
    FEINT_TRY(text_metric_read(metric, outcome, by, &totals->size));
    totals->hypothesis_length += (double)ngrams_count(set, 0, 1);
    totals->reference_length += (double)closest_reference_length(set);
    for (int64_t order = 1; order <= ORDERS; order++) {
        const int64_t count = ngrams_count(set, 0, order);
        totals->ngrams[order - 1] += (double)(count > fewest ? count : fewest);
        totals->matches[order - 1] +=
            (double)ngrams_matches(set, order, 1, outcome->reference_count);
    }
    return FEINT_OK;
}

/* The precision to take for the `miss`th order, from 1, that has `count` n-grams and no match. */
typedef double smoothing(int miss, double count);

static double bleu_of(const struct totals *totals, smoothing *smooth)
{
    if (totals->matches[0] == 0)
        return 0;
    double product = 1;
    for (int order = 0, misses = 0; order < ORDERS; order++)
        product *= totals->matches[order] > 0 ? totals->matches[order] / totals->ngrams[order]
                                              : smooth(++misses, totals->ngrams[order]);
    const double brevity = fmin(1, exp(1 - totals->reference_length / totals->hypothesis_length));
    return 100 * brevity * pow(product, 1.0 / ORDERS);
}

/* ---- NLTK ---- */

static feint_status nltk_add(void *self, const feint_outcome *outcome, double *statistics)
{
    return add_sentence(self, outcome, BY_SPACES, 1, statistics);
}

static double no_smoothing(int miss, double count)
{
    (void)miss, (void)count;
    return 0;
}

static feint_status nltk_finish(void *self, const double *statistics, const feint_scores *scores)
{
    (void)self;
    const struct totals *totals = (const struct totals *)statistics;
    text_metric_put(scores, &totals->size, bleu_of(totals, no_smoothing),
                    "tok:none|smooth:none|as:nltk-3.10");
    return FEINT_OK;
}

const feint_plugin bleu_nltk_plugin = {
    TEXT_METRIC_BASICS,
    .name = "bleu-nltk",
    .summary = "Corpus BLEU over white-space tokens, as NLTK's corpus_bleu without smoothing.",
    .interfaces =
        METRIC_INTERFACE(.statistics = bleu_statistics, .add = nltk_add, .finish = nltk_finish),
};

/* ---- compare-mt ---- */

static feint_status compare_mt_add(void *self, const feint_outcome *outcome, double *statistics)
{
    const text_metric *metric = self;
    if (outcome->reference_count > 1)
        return feint_fail(metric->host, FEINT_BAD_INPUT,
                          "bleu-compare-mt takes one reference, not %" PRId64
                          "; bleu-nltk and bleu-sacre take several",
                          outcome->reference_count);
    return nltk_add(self, outcome, statistics);
}

static double skip_order(int miss, double count)
{
    (void)miss, (void)count;
    return 1;
}

static feint_status compare_mt_finish(void *self, const double *statistics,
                                      const feint_scores *scores)
{
    const text_metric *metric = self;
    const struct totals *totals = (const struct totals *)statistics;
    if (totals->matches[0] > 0 && totals->matches[ORDERS - 1] == 0)
        feint_warn(metric->host, "bleu-compare-mt is too high: like compare-mt, it skips an n-gram "
                                 "order that has no match, where bleu-nltk gives 0");
    text_metric_put(scores, &totals->size, bleu_of(totals, skip_order),
                    "tok:none|smooth:skip|as:compare-mt-0.2");
    return FEINT_OK;
}

const feint_plugin bleu_compare_mt_plugin = {
    TEXT_METRIC_BASICS,
    .name = "bleu-compare-mt",
    .summary = "Corpus BLEU over white-space tokens, as compare-mt and the paper compute it.",
    .interfaces = METRIC_INTERFACE(.statistics = bleu_statistics, .add = compare_mt_add,
                                   .finish = compare_mt_finish),
};

/* ---- sacreBLEU ---- */

static feint_status sacre_add(void *self, const feint_outcome *outcome, double *statistics)
{
    return add_sentence(self, outcome, BY_MTEVAL, 0, statistics);
}

static double halve_each_miss(int miss, double count)
{
    return share_of(ldexp(1, -miss), count);
}

static feint_status sacre_finish(void *self, const double *statistics, const feint_scores *scores)
{
    (void)self;
    const struct totals *totals = (const struct totals *)statistics;
    text_metric_put(scores, &totals->size, bleu_of(totals, halve_each_miss),
                    "eff:no|tok:13a|smooth:exp|as:sacrebleu-2.6");
    return FEINT_OK;
}

const feint_plugin bleu_sacre_plugin = {
    TEXT_METRIC_BASICS,
    .name = "bleu-sacre",
    .summary = "Corpus BLEU of untokenised text, with sacreBLEU's defaults.",
    .interfaces =
        METRIC_INTERFACE(.statistics = bleu_statistics, .add = sacre_add, .finish = sacre_finish),
};
