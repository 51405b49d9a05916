/* An attribute, such as gender: a table with a column for each group, and a row for each set of
 * words or phrases that can stand in one another's place. */
#ifndef ATTRIBUTE_ATTRIBUTE_H
#define ATTRIBUTE_ATTRIBUTE_H

#include <stdbool.h>

#include "base/digest.h"
#include "base/names.h"

enum { MOST_GROUPS = 1000, MOST_ENTRIES = 100000, MOST_ENTRY_BYTES = 200 };

/* A distinct word or phrase of the table. It may stand in several rows, as "her" does. */
typedef struct entry {
    const char *text; /* as it was first listed */
    int64_t group;
    int64_t line; /* where, for messages; 0 if it came from no file */
    LIST(int64_t) rows;
} entry;

/* Starts zeroed. */
typedef struct attribute {
    const char *name;
    const char *origin; /* a file's path, or a phrase such as "built-in" */
    digest hash;        /* of its file; empty without one */
    const char *insert; /* has {word} and {text}; may be NULL */
    bool is_built_in, assumed_windows_1252;
    bool one_way; /* only the first group's entries are looked for, as for pairs without sides */

    names groups;
    LIST(const char *) cells; /* [rows, groups] */
    LIST(entry) entries;
    names keys;     /* of the entries, in their order */
    names prefixes; /* each key's shorter beginnings, by which a search knows to go on */
    pool memory;
} attribute;

/* Adds a row with a cell for each group, once all groups are named. Refuses an entry that another
 * group has; the reason does not say where. */
feint_status attribute_add_row(attribute *into, const char *const *cells, int64_t line);

void attribute_free(attribute *freed);

/* An entry's place in a text. */
typedef struct match {
    int64_t first, end; /* in bytes */
    int64_t entry;
} match;

typedef LIST(match) match_list;

/* Replaces the list by the entries in a text, in order; where they overlap, the longer wins. Case
 * does not matter, except that an entry's capitals are required in a text that has any. */
void attribute_find(const attribute *wanted, const char *text, match_list *found);

/* The same in words joined by single spaces, which it gives back. `word_of` gets, for each byte of
 * that text, the number of its word. */
const char *attribute_find_in_words(const attribute *wanted, const char *const *list, int64_t count,
                                    pool *memory, match_list *found, const int32_t **word_of);

/* Sets the flag of each word that an entry touches. */
void attribute_mark_words(const attribute *wanted, const char *const *list, int64_t count,
                          uint8_t *flags);

/* The entry that is this whole text, whatever its case; or NULL. */
const entry *attribute_entry(const attribute *within, const char *text);

#endif
