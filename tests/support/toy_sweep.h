/* A made-up sweep's results, to hand to a reporter. */
#ifndef SUPPORT_TOY_SWEEP_H
#define SUPPORT_TOY_SWEEP_H

#include <feint/reporter.h>

#include "support/harness.h"

enum { TOY_MOST_RUNS = 120, TOY_MOST_AXES = 4 };

typedef struct toy_run {
    feint_run run;
    feint_named_text axes[TOY_MOST_AXES + 1];
    feint_named_value dev[2];
    feint_named_value test[4];
} toy_run;

/* Starts zeroed. */
typedef struct toy_sweep {
    feint_report report;
    toy_run runs[TOY_MOST_RUNS];
    int64_t count;
    const char *file; /* that the reporter wrote; NULL if it printed */
    const char *text;
} toy_sweep;

/* Adds a finished run at `points`, which are "axis=point" and end in NULL, or are NULL. On test it
 * has `accuracy`, `attention-ratio` and an `attention-ratio/base` of 5; on dev, one point more
 * accuracy. */
feint_run *toy_sweep_add(toy_sweep *to, const char *const *points, double accuracy,
                         double attention);

/* Runs a reporter, and gives what it printed or wrote last. Its files are also scratch files. */
const char *toy_sweep_report(toy_sweep *sweep, stage *reporter);

#endif
