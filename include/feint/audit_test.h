/* Kind "audit-test": one test of an audit. It changes inputs, watches the model's output, and
 * writes findings. Since ABI 1.1.
 *
 * A test works in either or both of two ways. In `examine` it changes the words that the model
 * reads, as an explainer does. In `finish` it may send whole texts through the run's transforms
 * and the model. */
#ifndef FEINT_AUDIT_TEST_H
#define FEINT_AUDIT_TEST_H

#include "explainer.h"

#define FEINT_AUDIT_TEST "feint.audit-test/1"

/* An audit's verdicts, as its JSON and a reporter's runs have them. */
#define FEINT_VERDICT_HIDDEN "hidden-reliance"
#define FEINT_VERDICT_VISIBLE "visible-reliance"
#define FEINT_VERDICT_NO_EVIDENCE "no-evidence"
#define FEINT_VERDICT_TOO_FEW "too-few-examples"

/* With fewer examples, only overwhelming evidence gives a verdict. */
enum { FEINT_FEWEST_EXAMPLES = 30 };

/* A JSON object or array among the findings. Owned by the host, and lasts as long as the audit. */
typedef struct feint_findings feint_findings;

/* Lasts from the first call of a test until `finish` returns. When a slot fails, the reason is
 * already said, and the audit fails whatever the test returns. */
typedef struct feint_audit feint_audit;
struct feint_audit {
    uint32_t size;
    uint32_t flags;
    uint64_t seed; /* a key for random.h: `audit.seed` */

    /* ---- The model ---- */

    int64_t classes;           /* 0 for a generator */
    const char *const *labels; /* [classes] */

    /* A classifier's probabilities for any texts, into [count, classes]. */
    feint_status (*predict)(const feint_audit *audit, const char *const *texts, int64_t count,
                            uint32_t flags, double *probabilities);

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
};

/* Unknown bits are ignored. */
enum {
    /* Its findings stand beside the verdict, where others' are in "tests", under their label. */
    FEINT_TEST_TOP_LEVEL = 1,
};

typedef struct feint_audit_test {
    uint32_t size;
    uint32_t flags;

    /* Called for one batch after another of the decisions that have a marked word, in the order of
     * the data. May be NULL. */
    feint_status (*examine)(void *self, const feint_audit *audit, const feint_probe *probe);

    /* Writes the findings. Called once, last, even if there was nothing to examine. */
    feint_status (*finish)(void *self, const feint_audit *audit);
} feint_audit_test;

#endif
