/* Kind "selector": chooses the epoch whose weights a run keeps. It sees the dev split only. */
#ifndef FEINT_SELECTOR_H
#define FEINT_SELECTOR_H

#include "plugin.h"

#define FEINT_SELECTOR "feint.selector/1"

/* What is known of a run before it trains. Unknown bits are ignored. */
enum {
    FEINT_RUN_GENERATES = 1, /* the model is a generator */
    FEINT_RUN_PENALISED = 2, /* some penalty has a lambda other than 0 */
};

/* Takes a selector's wishes. Valid for the call that it is passed to. */
typedef struct feint_wishes feint_wishes;
struct feint_wishes {
    uint32_t size;
    uint32_t run; /* FEINT_RUN_... */

    /* Asks for a value after every epoch, by key: "label" or "label/part". If the pipeline has no
     * such label, the host adds the metric of that name. Early stopping watches the first. */
    void (*metric)(const feint_wishes *wishes, const char *key);

    /* Asks for the same run without its penalties, which the host then trains first or reuses. */
    void (*baseline)(const feint_wishes *wishes);
};

/* The dev values so far. Valid for the call that it is passed to. */
typedef struct feint_history feint_history;
struct feint_history {
    uint32_t size;
    uint32_t run;   /* FEINT_RUN_... */
    int64_t epochs; /* at least 1; they count from 1 */

    /* Each gives NaN where there is no value. */
    double (*value)(const feint_history *history, const char *key, int64_t epoch);
    double (*baseline)(const feint_history *history, const char *key); /* at its chosen epoch */

    int32_t (*lower_is_better)(const feint_history *history, const char *key);
};

/* Allocated by the host and filled by the selector. */
typedef struct feint_choice {
    uint32_t size;
    uint32_t reserved;
    int64_t epoch; /* the latest, or the one chosen last time: the host keeps no others */

    /* NULL, or why no epoch met the rule; the results flag it. The text is the instance's. */
    const char *fallback;
} feint_choice;

typedef struct feint_selector {
    uint32_t size;
    uint32_t reserved;

    /* Called while the pipeline is checked, perhaps on another instance. May be NULL. */
    void (*wish)(void *self, const feint_wishes *wishes);

    /* Called after each epoch. It depends on the history alone, so that a run can resume. */
    feint_status (*choose)(void *self, const feint_history *history, feint_choice *choice);
} feint_selector;

#endif
