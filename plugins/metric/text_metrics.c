/* The library of metrics that compare text with references. */
#include "text_metrics.h"

#include <stdlib.h>

#include "support/grow.h"

static bool read_sentence(text_metric *metric, const char *sentence)
{
    sentence = tokenise(sentence, metric->by, metric->rewritten);
    return sentence && ngrams_add(&metric->ngrams, sentence,
                                  metric->by == BY_CHARACTERS ? NGRAM_CHARACTERS : NGRAM_WORDS);
}

feint_status text_metric_read(text_metric *metric, const feint_outcome *outcome, corpus_size *size)
{
    ngrams_clear(&metric->ngrams);
    bool read = read_sentence(metric, outcome->hypothesis);
    for (int64_t i = 0; read && i < outcome->reference_count; i++)
        read = read_sentence(metric, outcome->references[i]);
    if (!read)
        return out_of_memory(metric->host);
    size->sentences++;
    size->references += (double)outcome->reference_count;
    size->misfits += tokenisation_misfits(outcome->references[0], metric->by,
                                          ngrams_count(&metric->ngrams, 1, 1));
    return FEINT_OK;
}

void text_metric_check_fit(const text_metric *metric, const corpus_size *size, const char *name,
                           const char *remedy)
{
    if (size->misfits <= size->sentences / 4)
        return;
    feint_warn(metric->host, "%s means little here: in %.0f of %.0f references, %s; %s", name,
               size->misfits, size->sentences,
               metric->by == BY_ROUGE_SCORE
                   ? "most letters are not ASCII, and rouge-score's tokenizer drops them"
                   : "no spaces part the words, as in Chinese, Japanese or Thai",
               remedy);
}

void text_metric_put(const text_metric *metric, const feint_scores *scores, const corpus_size *size,
                     double score, const char *settings, ...)
{
    char signature[128];
    const int length = snprintf(signature, sizeof signature, "nrefs:%d|case:%s|",
                                (int)share_of(size->references, size->sentences),
                                metric->by == BY_ROUGE_SCORE ? "lc" : "mixed");
    va_list arguments;
    va_start(arguments, settings);
    (void)vsnprintf(signature + length, sizeof signature - (size_t)length, settings, arguments);
    va_end(arguments);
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
              &rouge_1_plugin, &rouge_2_plugin, &rouge_n_plugin, &rouge_l_plugin);
