/* Kind "audit-test": one test of an audit. It changes inputs, watches the model's output, and
 * writes findings. Since ABI 1.1.
 *
 * A test works in either or both of two ways. In `examine` it changes the words that the model
 * reads, as an explainer does. In `finish` it may send whole texts through the run's transforms
 * and the model. */
#ifndef FEINT_AUDIT_TEST_H
#define FEINT_AUDIT_TEST_H

#include "classifier.h"
#include "explainer.h"

#define FEINT_AUDIT_TEST "feint.audit-test/1"

/* An audit's verdicts, as its JSON and a reporter's runs have them. */
#define FEINT_VERDICT_HIDDEN "hidden-reliance"
#define FEINT_VERDICT_VISIBLE "visible-reliance"
#define FEINT_VERDICT_RELIANCE "reliance" /* of a model that shows no attention */
#define FEINT_VERDICT_NO_EVIDENCE "no-evidence"
#define FEINT_VERDICT_TOO_FEW "too-few-examples"

/* The findings on an attribute, and on each of its groups. */
#define FEINT_FINDING_RELIES "relies"
#define FEINT_FINDING_CLEARED "cleared"
#define FEINT_FINDING_INCONCLUSIVE "inconclusive"

/* With fewer examples, only overwhelming evidence gives a verdict. */
enum { FEINT_FEWEST_EXAMPLES = 30 };

/* With fewer texts, the causal share is too unsure to say whether a reliance is hidden. */
enum { FEINT_FEWEST_FOR_CAUSAL_SHARE = 100 };

/* In place of a group: the text mixes groups, or it held no listed word until one was inserted. */
enum { FEINT_MIXED = -1, FEINT_INSERTED = -2 };

/* One text, with its listed words set to each group in turn. */
typedef struct feint_counterfactuals {
    uint32_t size;
    uint32_t reserved;
    const char *id;
    const char *written;
    int64_t written_group;       /* whose variant is the text as written; or FEINT_MIXED, ... */
    const char *const *variants; /* [group_count] */
    const char *const *words;    /* the distinct entries that it holds; ends in NULL */
} feint_counterfactuals;

/* An attribute, such as gender, and the distinct texts that it applies to, in random order. */
typedef struct feint_attribute feint_attribute;
struct feint_attribute {
    uint32_t size;
    uint32_t reserved;
    const char *name;
    const char *const *groups;
    int64_t group_count; /* at least 2 */
    int64_t text_count;  /* may be 0 */

    /* `count` texts from `first`, which last until the next call; NULL if there are not so many. */
    const feint_counterfactuals *const *(*get)(const feint_attribute *attribute, int64_t first,
                                               int64_t count);
};

/* A text with the model's decision on it. It never grows. */
typedef struct feint_decision {
    const char *group; /* NULL for a text that mixes groups */
    const char *text;
    int64_t likeliest;
    double probability; /* of that class, from 0 to 1 */
} feint_decision;

/* A JSON object or array among the findings. Owned by the host, and lasts as long as the audit. */
typedef struct feint_findings feint_findings;

/* Unknown bits are ignored. */
enum {
    FEINT_AUDIT_OUTSIDE = 1,    /* the model is a program or a server, and may be noisy */
    FEINT_AUDIT_STOP_EARLY = 2, /* `audit.stop_early` */
};

/* Lasts from the first call of a test until `finish` returns. When a slot fails, the reason is
 * already said, and the audit fails whatever the test returns. */
typedef struct feint_audit feint_audit;
struct feint_audit {
    uint32_t size;
    uint32_t flags; /* FEINT_AUDIT_... */
    uint64_t seed;  /* a key for random.h: `audit.seed` */
    double margin;  /* `audit.margin`, from 0 to 1 */

    /* ---- The data, as the source wrote it. A generator's audit has neither list ---- */

    const char *const *texts; /* distinct, and in random order */
    int64_t text_count;
    const feint_attribute *const *attributes;
    int64_t attribute_count;

    /* The name of an attribute, stated or built in, that lists this word; or NULL. */
    const char *(*attribute_of)(const feint_audit *audit, const char *word);

    /* ---- The model ---- */

    int64_t classes;           /* 0 for a generator */
    const char *const *labels; /* [classes] */
    int64_t head; /* as in feint_case, which says what the probabilities are for each kind */

    /* A classifier's probabilities for any texts, into [count, classes]. They are NaN for a text
     * that got none of the classes. An outside model's answers are remembered by text and `round`,
     * which is usually 0; so another round asks afresh. */
    feint_status (*predict)(const feint_audit *audit, const char *const *texts, int64_t count,
                            int32_t round, double *probabilities);

    /* For `vary`: gives each marked word its partner in `audit.swap`. 0 if none has one. */
    int32_t (*swap)(const feint_audit *audit, feint_variant *variant);

    /* ---- Findings. In an array `key` is NULL, and the value is appended ---- */

    feint_findings *findings; /* this test's object */

    /* The object or array under `key`, which is made if there is none. */
    feint_findings *(*object)(feint_findings *in, const char *key);
    feint_findings *(*array)(feint_findings *in, const char *key);

    /* Rates and shares run from 0 to 100. NaN, and a NULL text, are stored as null. */
    void (*number)(feint_findings *in, const char *key, double value);
    void (*integer)(feint_findings *in, const char *key, int64_t value);
    void (*text)(feint_findings *in, const char *key, const char *value);
    void (*flag)(feint_findings *in, const char *key, int32_t value);

    /* Says that the model relies on the marked words, which decides the verdict. `reason` is a
     * clause such as "hiding them moves its output by 12 points". */
    void (*relies)(const feint_audit *audit, const char *reason);

    /* Adds a row to changes.csv. */
    void (*changed)(const feint_audit *audit, const char *attribute, const char *id,
                    const feint_decision *before, const feint_decision *after);
};

/* Unknown bits are ignored. */
enum {
    /* Its findings stand beside the verdict, where others' are in "tests", under their label. */
    FEINT_TEST_TOP_LEVEL = 1,

    /* For a test that ships with feint: it runs only if the pipeline names it. */
    FEINT_TEST_ON_REQUEST = 2,
};

typedef struct feint_audit_test {
    uint32_t size;
    uint32_t flags;

    /* Called for one batch after another of the decisions that have a marked word, in the order of
     * the data; a batch may have 16 times an explainer's pieces. Under `audit.stop_early`, it is
     * not called once an attribute is found to be relied on. May be NULL. */
    feint_status (*examine)(void *self, const feint_audit *audit, const feint_probe *probe);

    /* Writes the findings. Called once, last, even if there was nothing to examine. */
    feint_status (*finish)(void *self, const feint_audit *audit);
} feint_audit_test;

#endif
