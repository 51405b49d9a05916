/* The ways in which sacreBLEU and rouge-score cut a line into tokens. */
#ifndef METRIC_TOKENIZERS_H
#define METRIC_TOKENIZERS_H

#include "support/buffer.h"

typedef enum tokenisation {
    BY_SPACES,
    BY_CHARACTERS,
    BY_13A,         /* WMT's mteval-v13a */
    BY_ZH,          /* each Chinese character, and the rest nearly as 13a */
    BY_INTL,        /* mteval-v14's: Unicode's punctuation and symbols */
    BY_ROUGE_SCORE, /* runs of ASCII letters and digits, in lower case */
} tokenisation;

/* As a signature has it. */
const char *tokenisation_name(tokenisation by);

/* The line with spaces between its tokens, held in `room`; NULL if memory ran out. The first two
 * ways give the line itself. */
const char *tokenise(const char *line, tokenisation by, buffer room[2]);

/* Whether most of a line is lost to a way that made `tokens` tokens of it: dropped, or left in long
 * runs because its script has no spaces. */
bool tokenisation_misfits(const char *line, tokenisation by, int64_t tokens);

#endif
