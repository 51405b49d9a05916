/* The host's side of <feint/selector.h>, and early stopping, which reads the same history. */
#ifndef TRAIN_SELECTION_H
#define TRAIN_SELECTION_H

#include <feint/selector.h>

#include "base/names.h"
#include "pipeline/config.h"

/* What a run looks at while it trains. */
typedef struct watch_list {
    names keys;          /* early stopping watches the first */
    bool wants_baseline; /* for its selector */
} watch_list;

/* Whether a [penalty] section has any effect. */
bool penalty_is_on(const section *penalty);

/* Whether any of them has. */
bool run_is_penalised(const config *run);

/* Asks the selector, and adds to the run the metrics that are watched and that it lacks. Free the
 * keys even on failure. */
feint_status watch_list_make(config *run, watch_list *made);

/* Whether a [metric.LABEL] section gives one of the keys. */
bool is_watched(const watch_list *watched, const config *run, const section *metric);

/* `epochs` is an array of {"dev": {key: number}}; `baseline` is such an inner object, or NULL. */
feint_status select_epoch(stage *selector, const config *run, const json_t *epochs,
                          const json_t *baseline, feint_choice *choice);

/* Refuses a `train.goal` that has no metric to watch. For `train.patience`, which may be a model's
 * default, it warns. */
feint_status check_early_stopping(const config *run, const watch_list *watched,
                                  stage_context *context);

/* The epoch after which `train.patience` runs out unless a later one improves; INT64_MAX if it
 * never does. */
int64_t last_patient_epoch(const config *run, const watch_list *watched, const json_t *epochs);

/* Whether `train.patience` has run out, or `train.goal` is met. */
bool should_stop_early(const config *run, const watch_list *watched, const json_t *epochs);

#endif
