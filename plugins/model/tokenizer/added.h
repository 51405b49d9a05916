/* Added tokens, such as [SEP] or <|im_start|>: they are found in a text before it is cut. */
#ifndef TOKENIZER_ADDED_H
#define TOKENIZER_ADDED_H

#include "tokenizer/steps.h"
#include "tokenizer/subwords.h"

typedef struct added_token {
    int32_t id;
    bool is_special;
    bool is_whole_word;           /* it does not match inside a word */
    bool takes_left, takes_right; /* the white space on that side */
} added_token;

/* Starts zeroed. The tries give places in `items`. */
typedef struct added_tokens {
    added_token *items;
    int64_t count, capacity;
    trie by_spelling;
    trie in_input;      /* those to find before the text is normalised */
    trie in_normalised; /* and those to find after */
} added_tokens;

/* A token that the vocabulary lacks gets the next id. Of two with one spelling, the first counts.
 */
feint_status added_read(added_tokens *into, const reader *from, const json_t *list,
                        subwords *vocabulary, steps *normaliser);

/* The id of the added token or piece that is spelt so, or -1. */
int32_t added_find(const added_tokens *in, const subwords *vocabulary, const char *spelling);

/* The first token of `among` that lies in `text` from `*match.end` on, or NULL. Moves `match` to
 * it. Special tokens are passed over in the two `plain` parts of the input. */
const added_token *added_next(const added_tokens *all, const trie *among, slice text,
                              const range plain[2], range *match);

void added_free(added_tokens *freed);

#endif
