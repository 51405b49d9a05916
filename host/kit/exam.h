/* One check of one plugin. It has a process to itself (isolate.h), so it frees nothing. */
#ifndef KIT_EXAM_H
#define KIT_EXAM_H

#include "base/error.h"
#include "kit/isolate.h"
#include "pipeline/config.h"

/* The plugin cannot be checked as it is set up; the reason says what it lacks. */
enum { STATUS_SKIPPED = 77 };

typedef struct exam {
    config run;             /* the subject's section alone */
    const section *subject; /* with the user's options */
    const feint_plugin *about;
    stage_context context;
    LIST(stage *) instances;
    pool memory;
} exam;

/* Applies those of the "key=value" options that the plugin has; the list ends in NULL. */
feint_status exam_begin(exam *begun, const plugin *subject, const char *const *options);

/* A new instance of the subject. */
feint_status exam_open(exam *test, stage **opened);

/* Destroys the instances, since a plugin can fail there too. */
void exam_close_all(exam *test);

/* Turns FEINT_BAD_INPUT, by which a plugin asks for other options, into STATUS_SKIPPED. */
feint_status skip_if_refused(feint_status status);

/* Accepts FEINT_BAD_INPUT, if the plugin gave a reason for it. */
feint_status allow_refusal(feint_status status);

/* Whether two results differ by rounding alone. NaN is like nothing. */
bool nearly_equal(double a, double b);

typedef struct check {
    const char *claim;
    feint_status (*perform)(exam *test);
} check;

/* Each list ends in a check without a claim. */
extern const check instance_checks[], source_checks[], transform_checks[], model_checks[],
    penalty_checks[], optimizer_checks[], decoder_checks[], metric_checks[], selector_checks[],
    explainer_checks[], reporter_checks[];

#endif
