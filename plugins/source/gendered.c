#include "gendered.h"

#include <string.h>

static bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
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
