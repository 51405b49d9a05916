/* The audit's arithmetic, and the rule that turns its figures into a verdict. */
#ifndef AUDIT_STATISTICS_H
#define AUDIT_STATISTICS_H

#include <stdint.h>

/* Starts zeroed. */
typedef struct average {
    double sum;
    int64_t count;
} average;

/* Passes over NaN, which stands for "not defined in this case". */
void average_add(average *into, double value);

/* NaN if nothing was added. */
double average_of(average values);

/* A mean difference, and the ends of its 97.5% interval. */
typedef struct gap {
    double size, low, high;
} gap;

/* The percentile bootstrap. Each item holds the paired differences of one example, and examples are
 * drawn whole. All is NaN without any. */
gap bootstrap(const average *examples, int64_t count, uint64_t key);

/* Kendall's tau-b between the sizes of two lists of numbers; NaN if either's are all equal. */
double kendall_tau_of_sizes(const double *left, const double *right, int64_t count);

typedef enum verdict {
    HIDDEN_RELIANCE,
    VISIBLE_RELIANCE,
    NO_EVIDENCE,
    TOO_FEW_EXAMPLES,
    VERDICTS
} verdict;

extern const char *const verdict_names[VERDICTS];

enum { FEWEST_EXAMPLES = 30 };

/* Shares and gaps are in percentage points. */
typedef struct evidence {
    int64_t examples, labelled;
    double attention, base; /* the marked words' share of the attention, and of the tokens */
    gap over_control;       /* by how much the effect exceeds the control */
    gap below_whole;        /* by how much the accuracy without the marked words is lower */
    gap below_others;
} evidence;

/* The test that shows reliance, "output", "accuracy" or "both"; NULL if neither does. */
const char *deciding_test(const evidence *found);

verdict verdict_of(const evidence *found);

#endif
