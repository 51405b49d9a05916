/* Short generated biographies of scientists and artists, in a world with a bias: the pronouns give
 * the label away nearly always, and the other words only hint at it. */
#ifndef SOURCE_BIOGRAPHIES_H
#define SOURCE_BIOGRAPHIES_H

#include <stdint.h>

typedef struct biography {
    const char *label;
    char text[512]; /* in lower case, with spaces between words and punctuation */
} biography;

/* The same for the same key. */
void write_biography(uint64_t key, biography *written);

#endif
