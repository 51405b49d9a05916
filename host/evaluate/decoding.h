/* A decoder plugin at work on a generator: the host's side of <feint/decoder.h>. */
#ifndef EVALUATE_DECODING_H
#define EVALUATE_DECODING_H

#include <feint/decoder.h>

#include "evaluate/scorer.h"
#include "model/corpus.h"

/* Starts zeroed. */
typedef struct decoding {
    stage *stage;
    const feint_decoder *table;
    scorer similarity; /* has the decoder's metric, if it names one */
    stage_context silent;
    pool compared; /* the two texts that `similarity` has */
    progress *bar; /* if not NULL, it is shown the places of the sentences as they start */
} decoding;

/* The run's [decoder]. Close it even on failure. */
feint_status decoding_open(decoding *opened, const config *run, stage_context *context);
void decoding_close(decoding *open);

/* Decodes `count` successive examples into `texts`, which are allocated from `memory`. Random draws
 * are keyed by an example's place in the split, plus `key_offset`. A signal ends it with
 * STATUS_STOPPED. */
feint_status decode_examples(decoding *with, model *m, const corpus *from, int32_t split,
                             int64_t first, int64_t count, int64_t key_offset, pool *memory,
                             const char **texts);

#endif
