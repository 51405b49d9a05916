#include "marking.h"

#include <stdlib.h>
#include <string.h>

#include "support/grow.h"
#include "support/letters.h"

bool marked_text_read(marked_text *into, const char *text)
{
    char *lower = lower_case(text);
    const bool split = lower && into->split(&into->words, lower);
    free(lower);
    if (!split || !grow(into->marks, into->mark_capacity, into->words.count))
        return false;
    for (int64_t i = 0; i < into->words.count; i++)
        into->marks[i] = into->is_marked && into->is_marked(into->words.items[i]);
    return true;
}

feint_example marked_text_example(const marked_text *text, const char *label)
{
    return (feint_example){
        .size = sizeof(feint_example),
        .label = label,
        .words = text->words.items,
        .marks = text->marks,
        .word_count = text->words.count,
    };
}

void marked_text_free(marked_text *text)
{
    words_free(&text->words);
    free(text->marks);
}

static bool is_among(const char *word, const char *const *list)
{
    while (*list && (**list != *word || strcmp(word, *list) != 0))
        list++;
    return *list;
}

bool is_gendered_pronoun(const char *word)
{
    static const char *const pronouns[] = {"he",  "she",     "her",     "his",
                                           "him", "himself", "herself", NULL};
    return is_among(word, pronouns);
}

bool is_gendered_pronoun_or_title(const char *word)
{
    static const char *const others[] = {"hers", "mr", "mrs", "ms", "mr.", "mrs.", "ms.", NULL};
    return is_gendered_pronoun(word) || is_among(word, others);
}
