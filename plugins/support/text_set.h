/* A hashed set of strings, numbered from 0 in the order in which they were added. For a map, keep
 * the values in an array under the same numbers. */
#ifndef SUPPORT_TEXT_SET_H
#define SUPPORT_TEXT_SET_H

#include <stdbool.h>
#include <stdint.h>

#include "support/pool.h"

/* Starts zeroed. Running out of memory sets `failed`, so a caller may check once, at the end. */
typedef struct text_set {
    const char **items; /* copies, whose text never moves */
    int64_t count;
    int64_t capacity;
    uint32_t *slots;    /* a string's number plus 1, or 0 */
    int64_t slot_count; /* a power of two, at least twice `count` */
    pool text;
    bool failed;
} text_set;

/* The string's number, or -1. */
int64_t text_set_find(const text_set *in, const char *text);

/* The string's number, old or new; -1 if memory ran out. */
int64_t text_set_add(text_set *to, const char *text);

/* The list ends in NULL, and may be NULL. */
void text_set_add_all(text_set *to, const char *const *list);

void text_set_free(text_set *set);

#endif
