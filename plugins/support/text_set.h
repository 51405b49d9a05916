/* A few distinct texts, in the order of their arrival. */
#ifndef SUPPORT_TEXT_SET_H
#define SUPPORT_TEXT_SET_H

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed, and owns its texts. Like a buffer, it remembers that memory ran out. */
typedef struct text_set {
    char **items;
    int64_t count;
    int64_t capacity;
    bool failed;
} text_set;

/* The text's place, or -1. It searches the whole set. */
int64_t text_set_find(const text_set *in, const char *text);

/* The text's place, where a copy is added if it is new; -1 on failure. */
int64_t text_set_add(text_set *to, const char *text);

/* The list ends in NULL, and may be NULL. */
void text_set_add_all(text_set *to, const char *const *list);

void text_set_free(text_set *freed);

#endif
