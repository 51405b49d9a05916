/* What a step looks for: a regular expression, a literal text, or one character of a class. */
#ifndef TOKENIZER_PATTERN_H
#define TOKENIZER_PATTERN_H

#include "tokenizer/characters.h"
#include "tokenizer/reader.h"

typedef struct pattern {
    bool (*in_class)(uint32_t code); /* if NULL, the next two are set */
    struct pcre2_real_code_32 *code;
    struct pcre2_real_match_data_32 *match;
} pattern;

feint_status pattern_literal(pattern *made, const reader *from, const char *text);

/* `source` is in Oniguruma's dialect. What PCRE2 would read differently is refused. */
feint_status pattern_regex(pattern *made, const reader *from, const char *source);

/* From {"String": ...} or {"Regex": ...}. */
feint_status pattern_read(pattern *made, const reader *from, const json_t *stated);

#define BEFORE_MATCHES ((range){-1, -1})

/* Moves `match`, which starts as BEFORE_MATCHES, to the next one. False if there is none, and also
 * on a failure, which it stores. */
bool pattern_next(const pattern *wanted, slice in, range *match, const char **failure);

void pattern_free(pattern *freed);

#endif
