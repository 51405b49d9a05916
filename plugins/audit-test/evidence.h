/* The rule that turns one group's changes, x from 0 to 1 for each text, into a finding. It uses
 * betting tests, which hold at any sample size; docs/audit-method.md has the formulas. */
#ifndef AUDIT_TEST_EVIDENCE_H
#define AUDIT_TEST_EVIDENCE_H

#include <stdbool.h>
#include <stdint.h>

#define ALPHA 0.05
#define LARGE_CHANGE 0.25

enum { STAKES = 7, FEWEST_TO_CLEAR = 299 };

/* The logs of the wealth at each stake. Starts zeroed. */
typedef struct bet {
    double log_wealth[STAKES];
} bet;

/* `gain` is at least -1, and has a mean of at most 0 under the hypothesis that is bet against. */
void bet_add(bet *on, double gain);

/* The log of the e-value: of the mean wealth. */
double bet_log_value(const bet *on);

/* Starts zeroed. */
typedef struct evidence {
    int64_t texts;
    int64_t large, confirmed; /* changes above LARGE_CHANGE; and those that recurred */
    bet above, below;         /* that the mean change lies on that side of the margin */
} evidence;

/* `again` is the change when the text was asked afresh, or else the same. Only the lesser of the
 * two counts towards reliance. */
void evidence_add(evidence *to, double change, double again, double margin);

typedef enum finding { CLEARED, INCONCLUSIVE, RELIES } finding;

extern const char *const finding_names[RELIES + 1];

/* Whether the bet alone shows reliance, which stays true however the sampling was stopped.
 * `comparisons` is the number of groups, or 1 for two. */
bool evidence_decides(const evidence *found, int64_t comparisons);

/* Without `counts_large`, the two conditions on large changes are dropped. */
finding evidence_finding(const evidence *found, int64_t comparisons, bool counts_large);

#endif
