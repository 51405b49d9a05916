/* Runs a built metric as the host does. */
#ifndef SUPPORT_SCOREBOARD_H
#define SUPPORT_SCOREBOARD_H

#include <feint/metric.h>

#include "support/harness.h"

typedef struct scoreboard {
    stage *stage;
    const feint_metric *metric;
    double statistics[32];
} scoreboard;

scoreboard scoreboard_open(const char *name, const char *const *options, int64_t classes);
feint_status scoreboard_add(scoreboard *to, feint_outcome outcome);

/* The metric's value if `part` is NULL. The test fails if the metric gives no such part. */
double scoreboard_value(const scoreboard *of, const char *part);

/* NULL if it gives none. */
const char *scoreboard_signature(const scoreboard *of);

#endif
