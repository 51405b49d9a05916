/* For a model that cuts its input words into pieces of its own. The host asks once for each
 * distinct word, so it knows every piece's word: it maps marks down and attributions up. */
#ifndef FEINT_TOKENIZER_H
#define FEINT_TOKENIZER_H

#include "plugin.h"

#define FEINT_TOKENIZER "feint.tokenizer/1"

/* Allocated by the host and filled by the model. */
typedef struct feint_vocabulary {
    uint32_t size;
    uint32_t reserved;
    int64_t pieces;  /* ids run from 0 to this - 1 */
    int64_t unknown; /* stands for a word that is hidden from the model */
    int64_t first;   /* a permissible piece before every sentence, or -1 */
    int64_t last;    /* and one after it, or -1 */
    int64_t longest; /* pieces in a sentence, those two included; the host cuts and counts */
} feint_vocabulary;

/* Called after pretrained.h's `open`, if the model has it. */
typedef struct feint_tokenizer {
    uint32_t size;
    uint32_t reserved;
    void (*describe)(void *self, feint_vocabulary *vocabulary);

    /* A word's pieces; there may be none. `*pieces` is the instance's, until the next call. */
    feint_status (*split)(void *self, const char *word, const int64_t **pieces, int64_t *count);

    /* A piece as text, which lasts as long as the instance. */
    const char *(*spell)(void *self, int64_t piece);
} feint_tokenizer;

#endif
