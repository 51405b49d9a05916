/* The words that the paper holds impermissible where gender must not decide. */
#ifndef SOURCE_GENDERED_H
#define SOURCE_GENDERED_H

#include <stdbool.h>

/* Both take a word in lower case. */
bool is_gendered_pronoun(const char *word);
bool is_gendered_pronoun_or_title(const char *word);

#endif
