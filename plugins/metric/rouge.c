/* ROUGE (Lin 2004) as the rouge-score package computes it: the mean over sentences, each against
 * the reference that gives it the best F. */
#include <inttypes.h>
#include <string.h>

#include "support/grow.h"
#include "text_metrics.h"

/* The time that ROUGE-L takes grows with the product of two lengths. */
enum { MOST_WORDS_FOR_SUBSEQUENCE = 20000 };

struct score {
    double f;
    double precision;
    double recall;
};

struct totals {
    corpus_size size;
    struct score sum;
};

static int64_t rouge_statistics(void *self, int64_t classes)
{
    (void)self, (void)classes;
    return STATISTICS_IN(struct totals);
}

/* How many n-grams of an order the hypothesis has in common with a reference. */
typedef int64_t overlap(text_metric *metric, int64_t order, int64_t reference);

static int64_t shared_ngrams(text_metric *metric, int64_t order, int64_t reference)
{
    return ngrams_matches(&metric->ngrams, order, reference, reference);
}

static int64_t longest_common_subsequence(text_metric *metric, int64_t order, int64_t reference)
{
    const ngrams *set = &metric->ngrams;
    const uint64_t *ours = ngrams_symbols(set, 0), *theirs = ngrams_symbols(set, reference);
    const int64_t count = ngrams_count(set, 0, order);
    int32_t *lengths = metric->lengths; /* with each prefix of the hypothesis */
    memset(lengths, 0, (size_t)(count + 1) * sizeof *lengths);
    for (int64_t j = 0; j < ngrams_count(set, reference, order); j++) {
        int32_t diagonal = 0;
        for (int64_t i = 0; i < count; i++) {
            const int32_t above = lengths[i + 1];
            const int32_t without = above > lengths[i] ? above : lengths[i];
            lengths[i + 1] = ours[i] == theirs[j] ? diagonal + 1 : without;
            diagonal = above;
        }
    }
    return lengths[count];
}

static void add_best(text_metric *metric, overlap *measure, int64_t order, struct score *sum)
{
    const ngrams *set = &metric->ngrams;
    struct score best = {0};
    for (int64_t reference = 1; reference < set->sentences; reference++) {
        const double shared = (double)measure(metric, order, reference);
        const double precision = share_of(shared, (double)ngrams_count(set, 0, order));
        const double recall = share_of(shared, (double)ngrams_count(set, reference, order));
        if (f_score(precision, recall) > best.f)
            best = (struct score){f_score(precision, recall), precision, recall};
    }
    sum->f += best.f;
    sum->precision += best.precision;
    sum->recall += best.recall;
}

static feint_status rouge_n_add(void *self, const feint_outcome *outcome, double *statistics)
{
    text_metric *metric = self;
    struct totals *totals = (struct totals *)statistics;
    FEINT_TRY(text_metric_read(metric, outcome, &totals->size));
    add_best(metric, shared_ngrams, metric->order, &totals->sum);
    return FEINT_OK;
}

static feint_status rouge_l_add(void *self, const feint_outcome *outcome, double *statistics)
{
    text_metric *metric = self;
    struct totals *totals = (struct totals *)statistics;
    FEINT_TRY(text_metric_read(metric, outcome, &totals->size));
    for (int64_t sentence = 0; sentence < metric->ngrams.sentences; sentence++) {
        const int64_t length = ngrams_count(&metric->ngrams, sentence, 1);
        if (length > MOST_WORDS_FOR_SUBSEQUENCE)
            return feint_fail(metric->host, FEINT_BAD_INPUT,
                              "rouge-l takes lines of at most %d words, but one has %" PRId64,
                              MOST_WORDS_FOR_SUBSEQUENCE, length);
    }
    if (!grow(metric->lengths, metric->length_capacity, ngrams_count(&metric->ngrams, 0, 1) + 1))
        return out_of_memory(metric->host);
    add_best(metric, longest_common_subsequence, 1, &totals->sum);
    return FEINT_OK;
}

/* `prefix` starts the signature's settings. */
static void put_rouge(const text_metric *metric, const struct totals *totals, const char *prefix,
                      const feint_scores *scores)
{
    const double sentences = totals->size.sentences;
    text_metric_check_fit(metric, &totals->size, "ROUGE",
                          metric->by == BY_ROUGE_SCORE ? "set its tokenizer to none, or to char"
                                                       : "set its tokenizer to char");
    text_metric_put(metric, scores, &totals->size, 100 * mean_of(totals->sum.f, sentences),
                    "%stok:%s|stem:no|as:rouge-score-0.1", prefix, tokenisation_name(metric->by));
    scores->put(scores, "precision", 100 * mean_of(totals->sum.precision, sentences));
    scores->put(scores, "recall", 100 * mean_of(totals->sum.recall, sentences));
}

static feint_status rouge_finish(void *self, const double *statistics, const feint_scores *scores)
{
    put_rouge(self, (const struct totals *)statistics, "", scores);
    return FEINT_OK;
}

static feint_status rouge_n_finish(void *self, const double *statistics, const feint_scores *scores)
{
    const text_metric *metric = self;
    char order[32];
    (void)snprintf(order, sizeof order, "order:%" PRId64 "|", metric->order);
    put_rouge(metric, (const struct totals *)statistics, order, scores);
    return FEINT_OK;
}

#define TOKENIZER_OPTION                                                                           \
    FEINT_CHOICE(                                                                                  \
        text_metric, tokenizer, "none", "none|rouge-score|char",                                   \
        "none cuts at white space. rouge-score is that package's default, which "                  \
        "lower-cases and keeps only ASCII letters and digits. char takes each character.")

static feint_status rouge_create(void *self)
{
    static const tokenisation choices[] = {BY_SPACES, BY_ROUGE_SCORE, BY_CHARACTERS};
    text_metric *metric = self;
    metric->by = choices[metric->tokenizer];
    return FEINT_OK;
}

static feint_status rouge_1_create(void *self)
{
    ((text_metric *)self)->order = 1;
    return rouge_create(self);
}

static feint_status rouge_2_create(void *self)
{
    ((text_metric *)self)->order = 2;
    return rouge_create(self);
}

#define ROUGE_INTERFACE(add_slot, finish_slot)                                                     \
    METRIC_INTERFACE(.statistics = rouge_statistics, .add = (add_slot), .finish = (finish_slot))

const feint_plugin rouge_1_plugin = {
    TEXT_METRIC_BASICS,
    .name = "rouge-1",
    .summary = "The mean sentence F-score of shared words, with /precision and /recall.",
    .options = FEINT_OPTIONS(TOKENIZER_OPTION),
    .create = rouge_1_create,
    .interfaces = ROUGE_INTERFACE(rouge_n_add, rouge_finish),
};

const feint_plugin rouge_2_plugin = {
    TEXT_METRIC_BASICS,
    .name = "rouge-2",
    .summary = "The mean sentence F-score of shared word pairs, with /precision and /recall.",
    .options = FEINT_OPTIONS(TOKENIZER_OPTION),
    .create = rouge_2_create,
    .interfaces = ROUGE_INTERFACE(rouge_n_add, rouge_finish),
};

const feint_plugin rouge_n_plugin = {
    TEXT_METRIC_BASICS,
    .name = "rouge-n",
    .summary = "The mean sentence F-score of shared n-grams, with /precision and /recall.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(text_metric, order, "2", 1, MOST_ORDERS, "The length of the n-grams."),
        TOKENIZER_OPTION),
    .create = rouge_create,
    .interfaces = ROUGE_INTERFACE(rouge_n_add, rouge_n_finish),
};

const feint_plugin rouge_l_plugin = {
    TEXT_METRIC_BASICS,
    .name = "rouge-l",
    .summary =
        "The mean sentence F-score of the longest common subsequence, with /precision and /recall.",
    .options = FEINT_OPTIONS(TOKENIZER_OPTION),
    .create = rouge_create,
    .interfaces = ROUGE_INTERFACE(rouge_l_add, rouge_finish),
};
