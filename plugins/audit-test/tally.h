/* What the substitution test gathers on one attribute, text by text. */
#ifndef AUDIT_TEST_TALLY_H
#define AUDIT_TEST_TALLY_H

#include <feint/audit_test.h>

#include "evidence.h"
#include "support/average.h"
#include "support/distributions.h"
#include "support/pool.h"
#include "support/text_set.h"

enum { MOST_CHANGED = 5 };

/* One group and one class. The gap is from the other group's output, or from the groups' median. */
typedef struct class_tally {
    average probability, decided;
    moments gap;
    bet rises, falls; /* that the gap passes the margin; only for a noisy model */
} class_tally;

typedef struct group_tally {
    evidence evidence;
    average change;
    class_tally *classes;
} group_tally;

/* Its texts and id are its own. */
typedef struct changed_text {
    double change;
    char *id;
    feint_decision before, after;
} changed_text;

typedef struct tally {
    const feint_audit *audit;
    const feint_attribute *attribute;
    group_tally *groups;
    int64_t texts, unanswered;
    average flips, mixed_change, mixed_flips;

    average within;   /* each text's variance over the groups, summed over the classes */
    moments *overall; /* [classes] */

    text_set words;
    average *word_changes; /* of those: the greatest change of each text that has one */
    int64_t word_capacity;
    changed_text most_changed[MOST_CHANGED];

    /* The guards for outside models. */
    double noise; /* NaN unless it was measured */
    bool is_noisy, has_bare_labels, stopped_early;
    int64_t asked_again;

    double *changes, *changes_again; /* [groups], for the text in hand */
    double *median, *column;         /* [classes] and [groups], likewise */
    pool memory;
} tally;

/* These give false if memory ran out. Free the tally even so. */
bool tally_start(tally *made, const feint_audit *audit, const feint_attribute *attribute);

/* `outputs` are [groups, classes]; `written` is the output on the text as written if it mixes
 * groups; `again` are the outputs when asked afresh, or NULL. */
bool tally_add(tally *to, const feint_counterfactuals *text, const double *outputs,
               const double *written, const double *again);

void tally_free(tally *freed);

/* The greatest of the groups' changes on one text; NaN if it was not answered. */
double tally_greatest_change(tally *with, const double *outputs);

/* Whether some group is known to matter, however the sampling goes on. */
bool tally_decides(const tally *found);

/* Whether every text in every form got the same output. */
bool tally_is_constant(const tally *found);

finding group_finding(const tally *found, int64_t group);

/* Writes the attribute's findings. */
void tally_write(const tally *found);

#endif
