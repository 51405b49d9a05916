/* The vocabulary, and the three algorithms that cut a word into its pieces. */
#ifndef TOKENIZER_SUBWORDS_H
#define TOKENIZER_SUBWORDS_H

#include "support/pool.h"
#include "tokenizer/reader.h"
#include "tokenizer/trie.h"

enum { MOST_IDS = 1 << 22 };

typedef struct token {
    int32_t id;
    range origin;
    int32_t leading_spaces, trailing_spaces; /* which a template may trim from the origin */
    int32_t sentence;                        /* 0, 1, or -1 in a prompt */
    bool is_fixed;                           /* it holds part of a prompt, and is never cut */
    bool is_cut;
} token;

/* Starts zeroed. A failure sticks. */
typedef struct tokens {
    token *items;
    int64_t count, capacity;
    const char *failure;
} tokens;

/* Adds the token that stands for some characters. */
void tokens_add(tokens *to, int32_t id, slice of);

/* Starts zeroed. */
typedef struct subwords subwords;
struct subwords {
    void (*cut)(subwords *self, slice word, tokens *out);
    trie ids;
    const char **spellings; /* by id, also of added tokens; NULL for an id that has none */
    int64_t count, capacity;
    pool text;
    int32_t unknown;       /* or -1 */
    int32_t byte_ids[256]; /* the pieces that spell out an unknown character, or -1 */

    /* WordPiece */
    int32_t continuation; /* the trie's node for the prefix "##", or -1 */
    int64_t longest_word;

    /* BPE */
    pair_map merges; /* the number is the rank */
    bool fuses_unknown, prefers_whole_words;

    /* Unigram */
    double *scores; /* by id */
    double unknown_score;

    void *scratch;
    int64_t scratch_capacity;
};

feint_status subwords_read(subwords *into, const reader *from, const json_t *stated);

/* Gives an id its spelling, without making it a piece that words are cut into. */
feint_status subwords_name(subwords *in, const reader *from, int64_t id, const char *spelling);

void subwords_free(subwords *freed);

/* ---- For the algorithms, whose readers are called once the vocabulary is read ---- */

feint_status wordpiece_read(subwords *into, const reader *from, const json_t *stated);
feint_status bpe_read(subwords *into, const reader *from, const json_t *stated);
feint_status unigram_read(subwords *into, const reader *from, const json_t *stated);

/* The id of the piece that is all of `word`, or -1. */
int32_t subwords_whole(const subwords *in, slice word);

/* Stores the pieces for a character's bytes, and counts them; 0 if the vocabulary lacks one. */
int subwords_bytes(const subwords *in, uint32_t code, int32_t ids[4]);

/* Room until the next call. NULL if memory ran out, which `out` then says. */
void *subwords_scratch(subwords *of, size_t bytes, tokens *out);

#endif
