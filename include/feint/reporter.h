/* Kind "reporter": presents a sweep's results. It sees what results.json holds. */
#ifndef FEINT_REPORTER_H
#define FEINT_REPORTER_H

#include "plugin.h"

#define FEINT_REPORTER "feint.reporter/1"

/* These never grow, and lists of them end in a NULL name. */
typedef struct feint_named_text {
    const char *name;
    const char *text;
} feint_named_text;

typedef struct feint_named_value {
    const char *name;
    double value; /* NaN where there is none */
} feint_named_value;

enum { FEINT_RUN_DONE = 1, FEINT_RUN_STOPPED = 2, FEINT_RUN_FAILED = 3 };

/* One planned run. No list is NULL. All text may be the user's: escape it. */
typedef struct feint_run {
    uint32_t size;
    int32_t status; /* a run that has not begun is stopped */
    const char *id;
    const char *folder;                 /* its path; it may not exist yet */
    const char *error;                  /* NULL unless it failed */
    const char *fallback;               /* NULL unless the selector fell back, and then why */
    const feint_named_text *axes;       /* its point on each axis, in the sweep's order */
    const feint_named_text *settings;   /* "section.key" */
    const feint_named_text *signatures; /* by metric label */
    const feint_named_value *dev;       /* by key, in the pipeline's order */
    const feint_named_value *test;
    const char *const *warnings; /* ends in NULL */
    const char *const *remarks;  /* on the data, to be shown with the figures; ends in NULL */
    int64_t selected_epoch;
    const char *verdict; /* the audit's, such as "hidden-reliance"; NULL if there was none */

    /* Since 1.1: the wall-clock time of its training steps, without evaluation; NaN if unknown. */
    double train_seconds;
} feint_run;

/* Valid for the call that it is passed to. When a slot fails, the reason is already said. */
typedef struct feint_report feint_report;
struct feint_report {
    uint32_t size;
    uint32_t reserved;
    const char *name; /* the pipeline's */
    const char *folder;
    const feint_run *const *runs; /* in the sweep's order */
    int64_t run_count;

    /* Writes to standard output. */
    feint_status (*print)(const feint_report *report, const char *text, int64_t length);

    /* Stores a file, whole or not at all, and tells the user where. A relative `name` is within
     * `folder`, and may have folders of its own. */
    feint_status (*write)(const feint_report *report, const char *name, const void *bytes,
                          int64_t length);
};

typedef struct feint_reporter {
    uint32_t size;
    uint32_t reserved;

    /* Refuses options that name no axis of the sweep or no metric's label; both lists end in NULL.
     * Called while the pipeline is checked, perhaps on another instance. May be NULL. */
    feint_status (*check)(void *self, const char *const *axes, const char *const *metrics);

    /* Called once, whether or not any run is done. */
    feint_status (*report)(void *self, const feint_report *report);
} feint_reporter;

#endif
