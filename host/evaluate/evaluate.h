/* Scores a model on one split. The ranks share the batches, so each example is scored once. */
#ifndef EVALUATE_EVALUATE_H
#define EVALUATE_EVALUATE_H

#include "evaluate/decoding.h"

typedef struct evaluation {
    model *model;
    const corpus *corpus;
    int32_t split;
    scorer *scorer;
    decoding *decoding;           /* a generator's; used if a metric or the predictions need text */
    const char *predictions_path; /* for JSON Lines in input order; may be NULL */
    const char *progress_label;   /* NULL: no progress is shown */
} evaluation;

/* `*scores` gets {"values": {key: number}, "signatures": {label: text}, "work": {"seconds",
 * "examples", "tokens", "decode_seconds"}}. STATUS_STOPPED if a signal cut it short. */
feint_status evaluate(const evaluation *task, json_t **scores);

#endif
