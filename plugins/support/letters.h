/* Characters and their case, by Unicode's rules and whatever the locale. */
#ifndef SUPPORT_LETTERS_H
#define SUPPORT_LETTERS_H

#include <stdbool.h>
#include <stdint.h>

/* Returns the character at `*text` and moves past it; at the end, returns 0 and stays. A byte that
 * is not UTF-8 reads as U+FFFD. */
int32_t next_character(const char **text);

/* A letter or a digit of any script. */
bool is_alphanumeric(int32_t character);

/* Symbols such as '+' and emoji are not punctuation. */
bool is_punctuation(int32_t character);

/* A control character, or one that reorders text. */
bool is_control(int32_t character);

bool is_blank(const char *text);
bool is_ascii(const char *text);

/* Turns curly quotes and apostrophes into the keyboard's, in place. */
void straighten_quotes(char *text);

/* Cuts white space from both ends, in place. */
char *trim(char *text);

/* These return a copy for free(), or NULL if memory ran out. */
char *lower_case(const char *text);

/* One spelling for comparing: without case, ligatures, wide forms or invisible characters, and with
 * straight quotes. */
char *fold_case(const char *text);

#endif
