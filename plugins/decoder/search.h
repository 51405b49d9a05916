/* What every decoder has in common. */
#ifndef DECODER_SEARCH_H
#define DECODER_SEARCH_H

#include <feint/decoder.h>

/* The instance of any decoder; each declares the options that it reads. */
typedef struct search {
    const feint_host *host;
    int64_t max_words;
    int64_t width;      /* beam */
    double alpha;       /* beam */
    double temperature; /* sample, mbr */
    int64_t samples;    /* mbr */
    const char *metric; /* mbr */

    int64_t outputs;
    int64_t outputs_cut;
} search;

/* Hands a sentence's output to the host, and counts it. */
feint_status search_emit(search *from, const feint_stepper *stepper, int64_t sentence,
                         const int64_t *words, int64_t count);

/* How many sentences start at the next step, after the `started` ones. Their rows follow the
 * stepper's present ones. */
int64_t search_admit(const feint_stepper *stepper, int64_t started, int64_t unfinished);

/* How many of a row's likeliest words to ask for, so that `wanted` remain without the start word.
 */
int64_t search_top_k(const feint_stepper *stepper, int64_t wanted);

/* A `destroy` slot: warns once of all the outputs that `max_words` cut. */
void search_destroy(void *self);

#endif
