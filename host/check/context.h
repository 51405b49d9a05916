/* One check of one plugin. It has a process to itself (isolate.h), so it frees nothing. */
#ifndef CHECK_CONTEXT_H
#define CHECK_CONTEXT_H

#include "base/error.h"
#include "check/isolate.h"
#include "pipeline/config.h"

/* The plugin cannot be checked as it is set up; the reason says what it lacks. */
enum { STATUS_SKIPPED = 77 };

typedef struct check_context {
    config run;            /* the tested plugin's section alone */
    const section *tested; /* with the user's options */
    const feint_plugin *about;
    stage_context context;
    LIST(stage *) instances;
    pool memory;
} check_context;

/* Applies those of the "key=value" options that the plugin has; the list ends in NULL. */
feint_status check_context_begin(check_context *begun, const plugin *tested,
                                 const char *const *options);

/* A new instance of the tested plugin. */
feint_status check_context_open(check_context *test, stage **opened);

/* Destroys the instances, since a plugin can fail there too. */
void check_context_close_all(check_context *test);

/* Turns FEINT_BAD_INPUT, by which a plugin asks for other options, into STATUS_SKIPPED. */
feint_status skip_if_refused(feint_status status);

/* Accepts FEINT_BAD_INPUT, if the plugin gave a reason for it. */
feint_status allow_refusal(feint_status status);

/* Whether two results differ by rounding alone. NaN equals nothing. */
bool nearly_equal(double a, double b);

typedef struct check {
    const char *claim;
    feint_status (*perform)(check_context *test);
} check;

/* Each list ends in a check without a claim. */
extern const check instance_checks[], source_checks[], transform_checks[], tokenizer_checks[],
    model_checks[], penalty_checks[], optimizer_checks[], decoder_checks[], metric_checks[],
    selector_checks[], explainer_checks[], audit_test_checks[], reporter_checks[],
    predictor_checks[], generator_checks[];

#endif
