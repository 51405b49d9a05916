/* A set of strings, numbered from 0 in the order in which they were added. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/memory.h"

/* Starts zeroed. The strings are copies, and never move. */
typedef struct names {
    LIST(const char *) list;
    uint32_t *slots; /* a name's number plus 1, or 0 */
    int64_t slot_count;
    pool text;
} names;

/* The name's number, old or new. */
int64_t names_add(names *set, const char *name);

/* The name's number, or -1. */
int64_t names_find(const names *set, const char *name);

void names_free(names *set);

/* FNV-1a. Seeds depend on it, so it never changes. */
uint64_t hash_text(const char *text);

/* Follows the candidate that is most like a misspelt name: start with {.wanted = name}. */
typedef struct suggestion {
    const char *wanted;
    const char *best; /* NULL while none is near enough */
    int64_t distance;
} suggestion;

void suggest(suggestion *so_far, const char *candidate);

#endif
