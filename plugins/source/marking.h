/* Lower-cased words with the marks that the paper's classification data gives them. */
#ifndef SOURCE_MARKING_H
#define SOURCE_MARKING_H

#include <feint/dataset.h>

#include "support/words.h"

/* Starts zeroed but for the two functions, and may be reused. */
typedef struct marked_text {
    bool (*split)(words *into, const char *line);
    bool (*is_marked)(const char *word); /* NULL marks nothing */

    words words;
    uint8_t *marks;
    int64_t mark_capacity;
} marked_text;

/* False if memory ran out. */
bool marked_text_read(marked_text *into, const char *text);

/* It borrows the words and marks. */
feint_example marked_text_example(const marked_text *text, const char *label);

void marked_text_free(marked_text *text);

bool is_gendered_pronoun(const char *word);
bool is_gendered_pronoun_or_title(const char *word);

#endif
