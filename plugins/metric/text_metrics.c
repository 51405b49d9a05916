/* The library of metrics that compare text with references. */
#include "text_metrics.h"

#include <stdlib.h>

#include "mteval.h"
#include "support/grow.h"

static bool read_sentence(text_metric *metric, const char *sentence, tokenisation by)
{
    if (by == BY_MTEVAL)
        sentence = mteval_tokenise(sentence, metric->rewritten);
    return sentence && ngrams_add(&metric->ngrams, sentence,
                                  by == BY_CHARACTERS ? NGRAM_CHARACTERS : NGRAM_WORDS);
}

feint_status text_metric_read(text_metric *metric, const feint_outcome *outcome, tokenisation by,
                              corpus_size *size)
{
    ngrams_clear(&metric->ngrams);
    bool read = read_sentence(metric, outcome->hypothesis, by);
    for (int64_t i = 0; read && i < outcome->reference_count; i++)
        read = read_sentence(metric, outcome->references[i], by);
    if (!read)
        return out_of_memory(metric->host);
    size->sentences++;
    size->references += (double)outcome->reference_count;
    return FEINT_OK;
}

void text_metric_put(const feint_scores *scores, const corpus_size *size, double score,
                     const char *settings)
{
    char signature[128];
    (void)snprintf(signature, sizeof signature, "nrefs:%d|case:mixed|%s",
                   (int)share_of(size->references, size->sentences), settings);
    scores->put(scores, NULL, size->sentences > 0 ? score : NAN);
    scores->sign(scores, signature);
}

void text_metric_destroy(void *self)
{
    text_metric *metric = self;
    ngrams_free(&metric->ngrams);
    buffer_free(&metric->rewritten[0]);
    buffer_free(&metric->rewritten[1]);
    free(metric->lengths);
}

FEINT_LIBRARY(&bleu_compare_mt_plugin, &bleu_nltk_plugin, &bleu_sacre_plugin, &chrf_plugin,
              &rouge_1_plugin, &rouge_2_plugin, &rouge_l_plugin);
