/* A model's answers to bare text, with the attention behind them. */
#ifndef EVALUATE_PREDICT_H
#define EVALUATE_PREDICT_H

#include "evaluate/decoding.h"

/* Appends an object to `answers` for each example of the test split, in order: "prediction",
 * "tokens" and "attention", averaged over the heads. A classifier adds "probabilities" and
 * "logits". A generator's attention has a row for each word and one for the end; `with` is its
 * decoder, and `key_offset` is as for `decode_examples`. */
feint_status predict(model *m, dataset *data, decoding *with, int64_t key_offset, json_t *answers);

#endif
