#include "search.h"

#include <inttypes.h>

feint_status search_emit(search *from, const feint_stepper *stepper, int64_t sentence,
                         const int64_t *words, int64_t count)
{
    from->outputs++;
    from->outputs_cut += count == from->max_words;
    return stepper->emit(stepper, sentence, words, count);
}

int64_t search_admit(const feint_stepper *stepper, int64_t started, int64_t unfinished)
{
    if (FEINT_HAS(feint_stepper, stepper, admit) && stepper->admit)
        return stepper->admit(stepper, unfinished);
    return stepper->sentences - started;
}

int64_t search_top_k(const feint_stepper *stepper, int64_t wanted)
{
    return wanted < stepper->vocabulary ? wanted + 1 : stepper->vocabulary;
}

void search_destroy(void *self)
{
    const search *done = self;
    if (done->outputs_cut > 0)
        feint_warn(done->host,
                   "%" PRId64 " of %" PRId64 " outputs were cut at decoder.max_words = %" PRId64,
                   done->outputs_cut, done->outputs, done->max_words);
}
