/* Normalisers and pre-tokenizers. Each is read into simple steps, which turn a word into words. */
#ifndef TOKENIZER_STEPS_H
#define TOKENIZER_STEPS_H

#include "tokenizer/pattern.h"

/* What becomes of the matches at which a word is split. */
typedef enum split_behaviour {
    REMOVED,
    ISOLATED,
    MERGED_WITH_PREVIOUS,
    MERGED_WITH_NEXT,
    CONTIGUOUS
} split_behaviour;

/* A character of a rewritten word. Its origin follows from `change`, as in `tokenizers`: with 1 it
 * is new; with 0 it replaces the next character; with -N it also removes the N after that. */
typedef struct edit {
    uint32_t code;
    int32_t change;
} edit;

typedef struct step step;
typedef void step_function(step *self, slice word, characters *out);

struct step {
    step_function *apply; /* the word is not empty; each function reads the fields that it needs */
    pattern pattern;
    split_behaviour behaviour;
    bool inverted;
    bool unless_present, only_at_start; /* of a prefix */
    bool compatible, composed;          /* of a normal form */
    bool left, right;                   /* the sides to strip */
    char *data;                         /* a replacement, a prefix or a character map */
    int64_t data_length;

    edit *edits;
    int64_t edit_count, edit_capacity;
};

enum { MOST_STEPS = 32 };

/* Starts zeroed. */
typedef struct steps {
    step items[MOST_STEPS];
    int count;
    characters buffers[2];
} steps;

/* `stated` may be absent. */
feint_status normaliser_read(steps *into, const reader *from, const json_t *stated);
feint_status pre_tokenizer_read(steps *into, const reader *from, const json_t *stated);

/* The words that a text becomes, until the next run. Check their `failure`. */
const characters *steps_run(steps *all, slice text);

void steps_free(steps *all);

/* ---- For the readers ---- */

/* Appends a step with a copy of `data`, unless that is NULL. Takes its pattern, even on failure. */
feint_status steps_add(steps *to, const reader *from, step added, const char *data);

/* Puts `data` in the place of each match. */
step_function step_replace;

/* Puts `data` before the word. */
step_function step_prefix;

void step_edit(step *self, edit added, characters *out);

/* Adds the edited word, and forgets the edits. */
void step_apply_edits(step *self, slice word, characters *out);

/* normal_form.c: NFC, NFD, NFKC and NFKD. */
step_function step_normal_form;

/* character_map.c: SentencePiece's compiled normaliser, from its base 64. */
feint_status character_map_add(steps *to, const reader *from, const char *encoded);

#endif
