/* Sets of names, and suggestions for a misspelt one. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/memory.h"
#include "support/hash.h"
#include "support/text_set.h"

/* A text_set whose additions cannot fail. Starts zeroed. */
typedef struct names {
    text_set list;
} names;

/* The name's number, old or new. */
int64_t names_add(names *set, const char *name);

/* The name's number, or -1. */
int64_t names_find(const names *set, const char *name);

void names_free(names *set);

/* Keeps the candidate that is most like a misspelt name: start with {.wanted = name}. */
typedef struct suggestion {
    const char *wanted;
    const char *best; /* NULL while none is near enough */
    int64_t distance;
} suggestion;

void suggest(suggestion *so_far, const char *candidate);

#endif
