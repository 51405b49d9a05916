/* Corpus BLEU as three tools compute it. They differ in their tokens, in how they count a sentence
 * too short for an order, and in what they make of an order without a match. */
#include <inttypes.h>

#include "text_metrics.h"

enum { USUAL_ORDER = 4 };

struct totals {
    corpus_size size;
    double hypothesis_length;
    double reference_length;
    struct order_totals {
        double matches;
        double ngrams;
    } orders[];
};

#define ORDER_OPTION                                                                               \
    FEINT_INTEGER(text_metric, order, "4", 1, MOST_ORDERS,                                         \
                  "The longest n-grams that count. All orders weigh the same.")

static int64_t bleu_statistics(void *self, int64_t classes)
{
    (void)classes;
    const text_metric *metric = self;
    return STATISTICS_IN(struct totals) + metric->order * STATISTICS_IN(struct order_totals);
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
static feint_status add_sentence(text_metric *metric, const feint_outcome *outcome, int64_t fewest,
                                 double *statistics)
{
    struct totals *totals = (struct totals *)statistics;
    ngrams *set = &metric->ngrams;
    FEINT_TRY(text_metric_read(metric, outcome, &totals->size));
    totals->hypothesis_length += (double)ngrams_count(set, 0, 1);
    totals->reference_length += (double)closest_reference_length(set);
    for (int64_t order = 1; order <= metric->order; order++) {
        const int64_t count = ngrams_count(set, 0, order);
        totals->orders[order - 1].ngrams += (double)(count > fewest ? count : fewest);
        totals->orders[order - 1].matches +=
            (double)ngrams_matches(set, order, 1, outcome->reference_count);
    }
    return FEINT_OK;
}

/* The precision to take for the `miss`th order, from 1, that has `count` n-grams and no match. */
typedef double smoothing(int miss, double count);

static double bleu_of(const struct totals *totals, int64_t orders, smoothing *smooth)
{
    if (totals->orders[0].matches == 0)
        return 0;
    double product = 1;
    int misses = 0;
    for (const struct order_totals *each = totals->orders; each < totals->orders + orders; each++)
        product *=
            each->matches > 0 ? each->matches / each->ngrams : smooth(++misses, each->ngrams);
    const double brevity = fmin(1, exp(1 - totals->reference_length / totals->hypothesis_length));
    return 100 * brevity * pow(product, 1.0 / (double)orders);
}

/* The signature names the order only if it is not the usual one. */
static void put_bleu(const text_metric *metric, const struct totals *totals, smoothing *smooth,
                     const char *settings, const char *tool, const feint_scores *scores)
{
    char order[32] = "";
    if (metric->order != USUAL_ORDER)
        (void)snprintf(order, sizeof order, "|order:%" PRId64, metric->order);
    text_metric_put(metric, scores, &totals->size, bleu_of(totals, metric->order, smooth),
                    "%s%s|as:%s", settings, order, tool);
}

#define TRY_SACRE "bleu-sacre has tokenizer = zh for Chinese, and char for any script"

/* ---- NLTK ---- */

static feint_status nltk_add(void *self, const feint_outcome *outcome, double *statistics)
{
    return add_sentence(self, outcome, 1, statistics);
}

static double no_smoothing(int miss, double count)
{
    (void)miss, (void)count;
    return 0;
}

static feint_status nltk_finish(void *self, const double *statistics, const feint_scores *scores)
{
    const struct totals *totals = (const struct totals *)statistics;
    text_metric_check_fit(self, &totals->size, "bleu-nltk", TRY_SACRE);
    put_bleu(self, totals, no_smoothing, "tok:none|smooth:none", "nltk-3.10", scores);
    return FEINT_OK;
}

const feint_plugin bleu_nltk_plugin = {
    TEXT_METRIC_BASICS,
    .name = "bleu-nltk",
    .summary = "Corpus BLEU over white-space tokens, as NLTK's corpus_bleu without smoothing.",
    .options = FEINT_OPTIONS(ORDER_OPTION),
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
    if (totals->orders[0].matches > 0 && totals->orders[metric->order - 1].matches == 0)
        feint_warn(metric->host, "bleu-compare-mt is too high: like compare-mt, it skips an n-gram "
                                 "order that has no match, where bleu-nltk gives 0");
    text_metric_check_fit(metric, &totals->size, "bleu-compare-mt", TRY_SACRE);
    put_bleu(metric, totals, skip_order, "tok:none|smooth:skip", "compare-mt-0.2", scores);
    return FEINT_OK;
}

const feint_plugin bleu_compare_mt_plugin = {
    TEXT_METRIC_BASICS,
    .name = "bleu-compare-mt",
    .summary = "Corpus BLEU over white-space tokens, as compare-mt and the paper compute it.",
    .options = FEINT_OPTIONS(ORDER_OPTION),
    .interfaces = METRIC_INTERFACE(.statistics = bleu_statistics, .add = compare_mt_add,
                                   .finish = compare_mt_finish),
};

/* ---- sacreBLEU ---- */

static feint_status sacre_create(void *self)
{
    static const tokenisation choices[] = {BY_13A, BY_ZH, BY_CHARACTERS, BY_INTL, BY_SPACES};
    text_metric *metric = self;
    metric->by = choices[metric->tokenizer];
    return FEINT_OK;
}

static feint_status sacre_add(void *self, const feint_outcome *outcome, double *statistics)
{
    return add_sentence(self, outcome, 0, statistics);
}

static double halve_each_miss(int miss, double count)
{
    return share_of(ldexp(1, -miss), count);
}

static feint_status sacre_finish(void *self, const double *statistics, const feint_scores *scores)
{
    const text_metric *metric = self;
    const struct totals *totals = (const struct totals *)statistics;
    char settings[48];
    (void)snprintf(settings, sizeof settings, "eff:no|tok:%s|smooth:exp",
                   tokenisation_name(metric->by));
    text_metric_check_fit(metric, &totals->size, "bleu-sacre",
                          "set its tokenizer to zh for Chinese, or to char for any script");
    put_bleu(metric, totals, halve_each_miss, settings, "sacrebleu-2.6", scores);
    return FEINT_OK;
}

const feint_plugin bleu_sacre_plugin = {
    TEXT_METRIC_BASICS,
    .name = "bleu-sacre",
    .summary = "Corpus BLEU of untokenised text, as sacreBLEU computes it.",
    .options = FEINT_OPTIONS(
        FEINT_CHOICE(text_metric, tokenizer, "13a", "13a|zh|char|intl|none",
                     "sacreBLEU's tokenizer of that name: 13a parts ASCII punctuation from words, "
                     "zh also parts Chinese characters, char takes each character, intl parts all "
                     "punctuation and symbols, and none cuts at white space."),
        ORDER_OPTION),
    .create = sacre_create,
    .interfaces =
        METRIC_INTERFACE(.statistics = bleu_statistics, .add = sacre_add, .finish = sacre_finish),
};
