/* The paired bootstrap, and the rule by which deleting words shows reliance. */
#ifndef AUDIT_TEST_BOOTSTRAP_H
#define AUDIT_TEST_BOOTSTRAP_H

#include "support/average.h"

/* A mean difference over some examples, and the ends of its 97.5% interval, in points. */
typedef struct gap {
    int64_t examples;
    double size, low, high;
} gap;

/* The percentile bootstrap. Each item holds the paired differences of one example, and examples are
 * drawn whole. The figures are NaN without any. */
gap bootstrap(const average *examples, int64_t count, uint64_t key);

typedef struct deletion_gaps {
    gap over_control; /* by how much the effect exceeds the control */
    gap below_whole;  /* by how much the accuracy without the words is lower */
    gap below_others;
} deletion_gaps;

/* The test that shows reliance, "output", "accuracy" or "both"; NULL if neither does. */
const char *deciding_test(const deletion_gaps *found);

#endif
