/* Kind "metric": turns outcomes into numbers. It keeps its running totals in the host's
 * statistics, which start at 0 and add up over batches and ranks. */
#ifndef FEINT_METRIC_H
#define FEINT_METRIC_H

#include "plugin.h"

#define FEINT_METRIC "feint.metric/1"

/* What became of one example. A classifier makes one decision; a generator, running free, makes
 * one for each word of the reference and one for its end.
 *
 * That holds with subwords too. A word's loss is the sum over its pieces, and its attention their
 * mean. `expected` is its first piece; `predicted` is the same if the joined output has that word
 * in that place, and else 0. */
typedef struct feint_outcome {
    uint32_t size;
    uint32_t reserved;

    /* With FEINT_NEEDS_MODEL. */
    int64_t decisions;
    const int64_t *expected;    /* [decisions]: a class, or a target word's id */
    const int64_t *predicted;   /* [decisions] */
    const float *losses;        /* [decisions]: cross-entropy, without penalties */
    const float *probabilities; /* [classes]; NULL for a generator */
    int64_t heads;
    int64_t keys;           /* the input's pieces; may be 0 */
    const float *attention; /* [decisions, keys, heads] */
    const uint8_t *marks;   /* [decisions, keys]: 1 where marked */

    /* With FEINT_NEEDS_TEXT. */
    const char *hypothesis;
    const char *const *references;
    int64_t reference_count; /* at least 1, and the same for every example */

    /* Since 1.1, for a metric that has a `group_column`: the example's place in `groups`, or -1 if
     * its cell is empty. */
    int64_t group;

    /* Since 1.1, and NULL unless the example is labelled and the model has a head for several
     * labels or for a number. [classes]: 1 or 0 for each label, or that number. `probabilities` are
     * then each label's own, or the number that is predicted; the loss is the mean binary
     * cross-entropy, or the squared error; and `expected` is only 0, or -1 without a label. */
    const float *targets;
} feint_outcome;

/* Takes a metric's results. Valid for the call that it is passed to. */
typedef struct feint_scores feint_scores;
struct feint_scores {
    uint32_t size;
    uint32_t reserved;

    /* The metric's value if `part` is NULL, else a further one, stored as "label/part". Rates and
     * scores run from 0 to 100. NaN says that there is no value. */
    void (*put)(const feint_scores *scores, const char *part, double value);

    /* Optional: the settings that the numbers depend on, in one short line. */
    void (*sign)(const feint_scores *scores, const char *signature);
};

/* What the numbers in outcomes stand for; the same on every rank. It is valid until the instance's
 * next `prepare`, or its end. */
typedef struct feint_metric_names {
    uint32_t size;
    uint32_t reserved;
    const char *const *classes; /* none unless a classifier is scored */
    int64_t class_count;
    const char *const *groups; /* the values of `group_column` in the split, sorted */
    int64_t group_count;       /* at most FEINT_MOST_GROUPS */
} feint_metric_names;

enum { FEINT_MOST_GROUPS = 1000 };

/* Unknown bits are ignored. */
enum {
    FEINT_METRIC_LOWER_IS_BETTER = 1,

    /* Since 1.1: it also gets a classifier's examples that have no label. Their `expected` is -1,
     * and their loss NaN. */
    FEINT_METRIC_TAKES_UNLABELLED = 2,

    /* Since 1.1: it also scores a head for several labels, or for a number; see `targets`. */
    FEINT_METRIC_TAKES_LABEL_SETS = 4,
    FEINT_METRIC_TAKES_NUMBERS = 8,
};

typedef struct feint_metric {
    uint32_t size;
    uint32_t flags;

    /* How many statistics it keeps; `classes` is 0 unless a classifier is scored. Called before
     * the slots below. */
    int64_t (*statistics)(void *self, int64_t classes);

    /* Only adds to the statistics, so that the totals do not depend on who saw which example. */
    feint_status (*add)(void *self, const feint_outcome *outcome, double *statistics);

    /* Puts the metric's value, and any parts. Called on any totals, those of one example, of none
     * or of other instances included, and any number of times. */
    feint_status (*finish)(void *self, const double *statistics, const feint_scores *scores);

    /* Since 1.1. Either may be NULL. */

    /* The name of the data's column by which it groups the examples, or NULL. */
    const char *(*group_column)(void *self);

    /* Called before a split is scored; `statistics` is then asked again. */
    feint_status (*prepare)(void *self, const feint_metric_names *names);
} feint_metric;

#endif
