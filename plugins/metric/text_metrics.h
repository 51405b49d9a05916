/* What the metrics of text share. */
#ifndef METRIC_TEXT_METRICS_H
#define METRIC_TEXT_METRICS_H

#include "metrics.h"
#include "ngrams.h"
#include "support/buffer.h"

extern const feint_plugin bleu_compare_mt_plugin, bleu_nltk_plugin, bleu_sacre_plugin, chrf_plugin,
    rouge_1_plugin, rouge_2_plugin, rouge_l_plugin;

/* The instance of any of them: room that is reused from one example to the next. */
typedef struct text_metric {
    const feint_host *host;
    ngrams ngrams;
    buffer rewritten[2]; /* bleu-sacre */
    int32_t *lengths;    /* rouge-l */
    int64_t length_capacity;
} text_metric;

#define TEXT_METRIC_BASICS                                                                         \
    .size = sizeof(feint_plugin), .revision = 1, .needs = FEINT_NEEDS_TEXT,                        \
    .instance_size = sizeof(text_metric), .kind = "metric", .destroy = text_metric_destroy

/* The first of each one's statistics. */
typedef struct corpus_size {
    double sentences;
    double references;
} corpus_size;

typedef enum tokenisation { BY_SPACES, BY_MTEVAL, BY_CHARACTERS } tokenisation;

/* Puts an outcome's hypothesis and references into `ngrams`, and counts them. */
feint_status text_metric_read(text_metric *metric, const feint_outcome *outcome, tokenisation by,
                              corpus_size *size);

/* Gives the score, which an empty corpus lacks, and a signature that ends in `settings`. */
void text_metric_put(const feint_scores *scores, const corpus_size *size, double score,
                     const char *settings);

void text_metric_destroy(void *self);

#endif
