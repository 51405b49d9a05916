/* For a model that cuts its input into pieces of its own: word by word, or a whole text at once.
 * Either way the host learns each piece's word, and maps marks down and attributions up. Of a model
 * that has both interfaces, it uses the second. */
#ifndef FEINT_TOKENIZER_H
#define FEINT_TOKENIZER_H

#include "plugin.h"

#define FEINT_TOKENIZER "feint.tokenizer/1"
#define FEINT_TEXT_TOKENIZER "feint.text-tokenizer/1" /* since 1.1 */

/* What a text tokenizer says of itself. Unknown bits are refused. */
enum {
    FEINT_TAKES_PAIRS = 1, /* it encodes two sentences as one input */
    FEINT_TAKES_WORDS = 2, /* it wants the source's words joined by spaces, not the exact text */
};

/* Allocated by the host and filled by the model. */
typedef struct feint_vocabulary {
    uint32_t size;
    uint32_t reserved;
    int64_t pieces;  /* ids run from 0 to this - 1 */
    int64_t unknown; /* stands for a word that is hidden from the model */
    int64_t first;   /* a permissible piece before every sentence, or -1 */
    int64_t last;    /* and one after it, or -1 */
    int64_t longest; /* pieces in a sentence, those two included; the host cuts and counts */

    /* Since 1.1. A text tokenizer leaves `first` and `last` alone, cuts to `longest` itself, and
     * may give -1 for `unknown`: no word can then be hidden from it. */
    uint64_t takes; /* FEINT_TAKES_... */
} feint_vocabulary;

/* The host asks once for each distinct word. Called after pretrained.h's `open`, if the model has
 * it. */
typedef struct feint_tokenizer {
    uint32_t size;
    uint32_t reserved;
    void (*describe)(void *self, feint_vocabulary *vocabulary);

    /* A word's pieces; there may be none. `*pieces` is the instance's, until the next call. */
    feint_status (*split)(void *self, const char *word, const int64_t **pieces, int64_t *count);

    /* A piece as text, which lasts as long as the instance. */
    const char *(*spell)(void *self, int64_t piece);
} feint_tokenizer;

typedef struct feint_piece {
    int32_t id;
    int32_t segment;  /* the model's "token type", which comes back in feint_batch */
    int32_t sentence; /* 0 or 1; or -1 for a special piece or a prompt's, which has no word */
    int32_t start;    /* the bytes of that sentence that it stands for; pieces may share bytes */
    int32_t end;
} feint_piece;

/* Allocated by the host and filled by the model. Both lists are the instance's, until the next
 * call, and may be NULL if they are empty. */
typedef struct feint_encoded_text {
    uint32_t size;
    uint32_t reserved;
    const feint_piece *pieces; /* the whole input of the model, at most `longest` */
    int64_t count;
    const feint_piece *cut; /* those that there was no room for */
    int64_t cut_count;
} feint_encoded_text;

/* For a classifier. Called after pretrained.h's `open`, if the model has it. */
typedef struct feint_text_tokenizer {
    uint32_t size;
    uint32_t reserved;
    void (*describe)(void *self, feint_vocabulary *vocabulary);

    /* `second` is NULL unless the example is a pair. Equal texts must give equal pieces. */
    feint_status (*encode)(void *self, const char *text, const char *second,
                           feint_encoded_text *encoding);

    /* A piece as text, which lasts as long as the instance. */
    const char *(*spell)(void *self, int64_t piece);
} feint_text_tokenizer;

#endif
