/* Splitting text into words at Unicode white space, as Python's str.split() does. */
#ifndef SUPPORT_WORDS_H
#define SUPPORT_WORDS_H

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed, and may be reused. */
typedef struct words {
    const char **items; /* valid until the next split; never NULL after one */
    int64_t count;
    int64_t capacity;
    char *text;
    int64_t text_capacity;
} words;

bool is_white_space(int32_t code_point);

/* Splits a string in place, and counts its words. `items` needs room for length / 2 + 1. */
int64_t cut_words(char *text, int64_t length, const char **items);

/* Splits a copy of `line`. False if memory ran out. */
bool words_split(words *into, const char *line);

void words_free(words *list);

#endif
