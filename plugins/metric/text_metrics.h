/* What the metrics of text share. */
#ifndef METRIC_TEXT_METRICS_H
#define METRIC_TEXT_METRICS_H

#include "metrics.h"
#include "ngrams.h"
#include "tokenizers.h"

extern const feint_plugin bleu_compare_mt_plugin, bleu_nltk_plugin, bleu_sacre_plugin, chrf_plugin,
    rouge_1_plugin, rouge_2_plugin, rouge_n_plugin, rouge_l_plugin;

enum { MOST_ORDERS = 9 };

/* The instance of any of them, with room that is reused from one example to the next. */
typedef struct text_metric {
    const feint_host *host;
    int64_t order;
    int32_t tokenizer; /* the option, whose choices differ between metrics */
    tokenisation by;   /* `create` sets it, unless it is BY_SPACES */
    ngrams ngrams;
    buffer rewritten[2];
    int32_t *lengths; /* rouge-l */
    int64_t length_capacity;
} text_metric;

#define TEXT_METRIC_BASICS                                                                         \
    .size = sizeof(feint_plugin), .revision = 1, .needs = FEINT_NEEDS_TEXT,                        \
    .instance_size = sizeof(text_metric), .kind = "metric", .destroy = text_metric_destroy

/* The first of each one's statistics. */
typedef struct corpus_size {
    double sentences;
    double references;
    double misfits; /* sentences whose first reference does not suit the tokenisation */
} corpus_size;

/* Puts an outcome's hypothesis and references into `ngrams`, and counts them. */
feint_status text_metric_read(text_metric *metric, const feint_outcome *outcome, corpus_size *size);

/* Warns if the tokenisation does not suit much of the text. `remedy` ends the sentence. */
void text_metric_check_fit(const text_metric *metric, const corpus_size *size, const char *name,
                           const char *remedy);

/* Gives the score, which an empty corpus lacks, and a signature that ends in `settings`. */
FEINT_PRINTF(5, 6)
void text_metric_put(const text_metric *metric, const feint_scores *scores, const corpus_size *size,
                     double score, const char *settings, ...);

void text_metric_destroy(void *self);

#endif
