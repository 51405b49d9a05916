/* A model, ready to answer lines of text. */
#ifndef SESSION_INFERENCE_H
#define SESSION_INFERENCE_H

#include "data/line_reader.h"
#include "data/line_stream.h"
#include "session/ad_hoc.h"

/* It points into itself, so it must not move. */
typedef struct inference {
    ad_hoc model;
    session session;
    line_reader *reader; /* NULL until the first line */
    decoding decoding;   /* a generator's */
} inference;

/* `changes` are as for `record_load_config`. Close it even on failure. */
feint_status inference_open(const model_request *named, const char *const *changes,
                            inference *opened);

/* How many lines to answer at once, so that the answers take little memory. */
int64_t inference_batch_lines(const inference *open);

/* Applies the run's transforms, and appends an answer for each line, as `predict` does. */
feint_status inference_answer(inference *open, const line_batch *input, json_t *answers);

void inference_close(inference *open);

#endif
