/* A run of the model in recorder.c, and what it has read. */
#ifndef AUDIT_RECORDED_H
#define AUDIT_RECORDED_H

#include "support/sweeps.h"

/* Trains the run "recorded" on texts of 8 words whose label follows their pronoun, and 1000 such
 * test texts. With `more`, a line of CSV, that comes last among them. */
void train_recorded(const char *more);

typedef struct readings {
    int64_t texts, repeats; /* with the model's own attention */
    int64_t replaced;
    int64_t processes;
} readings;

/* What the model reads between the two. */
void start_recording(void);
readings stop_recording(void);

/* The only audit in the output of `feint audit --json`. */
json_t *only_audit(ran result);

#endif
