#include "word_index.h"

#include <stdlib.h>
#include <string.h>

#include "support/grow.h"
#include "support/letters.h"
#include "support/raw_text.h"
#include "support/words.h"

static bool add_occurrence(word_index *into, const char *bytes, occurrence place)
{
    char *written = strndup(bytes, (size_t)place.length);
    char *folded = written ? fold_case(written) : NULL;
    place.word = folded ? text_set_add(&into->words, folded) : -1;
    free(folded);
    free(written);
    if (place.word < 0 || !grow(into->items, into->capacity, into->count + 1))
        return false;
    into->items[into->count++] = place;
    return true;
}

static int by_word_then_place(const void *left, const void *right)
{
    const occurrence *a = left, *b = right;
    const int64_t order = a->word != b->word   ? a->word - b->word
                          : a->text != b->text ? a->text - b->text
                                               : a->first - b->first;
    return (order > 0) - (order < 0);
}

bool word_index_build(word_index *into, const char *const *texts, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        for (const char *at = texts[i], *next = at; *at; at = next) {
            const int32_t character = next_character(&next);
            if (is_white_space(character))
                continue;
            next = at + part_length(at);
            if (is_alphanumeric(character) &&
                !add_occurrence(into, at, (occurrence){0, i, at - texts[i], next - at}))
                return false;
        }
    }
    if (into->count > 0)
        qsort(into->items, (size_t)into->count, sizeof *into->items, by_word_then_place);
    return true;
}

void word_index_free(word_index *freed)
{
    text_set_free(&freed->words);
    free(freed->items);
}
