/* Finding a list of words and phrases in sentences, however those were split.
 *
 * Both sides are compared as parts (support/raw_text.h) without case, and punctuation between the
 * parts of a phrase is passed over. So "she" is found in "(She's)", and "New York" in "new-york".
 * An entry of punctuation alone is looked for as it is. */
#ifndef TRANSFORM_PHRASES_H
#define TRANSFORM_PHRASES_H

#include "support/words.h"

typedef struct phrase {
    char *written; /* as the user wrote it */
    char *key;     /* its parts, each followed by a space */
    int64_t place; /* in the user's list */
    int64_t hits;
} phrase;

/* Starts zeroed. Each function returns false if memory ran out. */
typedef struct phrase_list {
    phrase *items;
    int64_t count, capacity;

    /* The current sentence. */
    struct part *parts;
    int64_t part_count, part_capacity;
    char *text;
    int64_t length, text_capacity;
    words entry;
} phrase_list;

/* An entry with nothing visible in it is left out. */
bool phrases_add(phrase_list *list, const char *entry);

/* Drops repeats, and sorts the list for searching. */
void phrases_prepare(phrase_list *list);

/* Sets the mark of every word that a phrase touches, and counts the hits. */
bool phrases_mark(phrase_list *list, const char *const *sentence, int64_t count, uint8_t *marks);

/* Puts the list back into the user's order; it can then no longer be searched. */
void phrases_restore_order(phrase_list *list);

void phrases_free(phrase_list *list);

#endif
