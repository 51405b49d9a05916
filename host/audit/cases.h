/* The decisions that an audit looks at. */
#ifndef AUDIT_CASES_H
#define AUDIT_CASES_H

#include <feint/explainer.h>

#include "model/batch.h"

/* A model and the examples that it is asked about. */
typedef struct subject {
    model *model;
    const corpus *corpus;
    int32_t split;
    const char *progress_label; /* NULL: no progress is shown */
} subject;

typedef struct question {
    int64_t place; /* of the example in the split */
    int64_t decision;
} question;

typedef LIST(question) question_list;

typedef struct audit_case {
    feint_case lent; /* first, so that `case_of` finds the rest */
    question asked;
    const uint8_t *marks;       /* [words]: impermissible for this decision */
    const uint8_t *piece_marks; /* [pieces] */
    int64_t marked;             /* words */
    int64_t expected;           /* the label or the reference's word; -1 if there is none */

    /* On the unchanged input; a probe fills these in, with `lent.target` and `lent.probability`. */
    int64_t likeliest;
    const double *probabilities; /* a classifier's */
    double attention;            /* on the marked pieces, as a mean over the heads */
} audit_case;

static inline const audit_case *case_of(const feint_variant *variant)
{
    return (const audit_case *)variant->of;
}

/* The decisions for which the model reads a marked word, in order. Free the list's items. */
question_list marked_questions(const subject *about);

/* A random key that depends on nothing but `key` and the question. */
uint64_t question_key(question asked, uint64_t key);

const stored_example *example_of(const subject *about, question asked);

/* `alone` is filled with the question's example, and no other. */
audit_case *case_make(const batch *alone, question asked, pool *memory);

/* Spells `count` of a data set's words from `first`. */
const char **spell_words(const dataset *data, int64_t first, int64_t count, pool *memory);

#endif
