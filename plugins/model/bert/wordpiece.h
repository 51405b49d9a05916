/* BERT's tokenizer. The standard is Hugging Face's `tokenizers` library. */
#ifndef BERT_WORDPIECE_H
#define BERT_WORDPIECE_H

#include <feint/host.h>
#include <jansson.h>
#include <stdbool.h>

#include "support/text_set.h"

enum { SPECIAL_UNK, SPECIAL_CLS, SPECIAL_SEP, SPECIAL_PAD, SPECIAL_MASK, SPECIALS };

/* Starts zeroed. */
typedef struct wordpiece {
    bool lower_case;
    bool strip_accents;
    bool isolate_ideographs;
    int64_t specials[SPECIALS]; /* -1 for a [PAD] or [MASK] that the vocabulary lacks */

    char *text;            /* vocab.txt, with each line ended by NUL */
    const char **spelling; /* by id */
    int64_t count;
    int64_t spelling_capacity;
    text_set entries; /* the distinct spellings */
    int64_t *ids;     /* by entry */
    int64_t id_capacity;

    int64_t *pieces; /* of the word that was split last */
    int64_t piece_count;
    int64_t piece_capacity;
} wordpiece;

/* Reads a vocab.txt. `settings` is the content of tokenizer_config.json. */
feint_status wordpiece_read(wordpiece *tokenizer, const feint_host *host, const char *path,
                            const json_t *settings);

/* The id of a piece, or -1. */
int64_t wordpiece_find(const wordpiece *tokenizer, const char *spelling, size_t length);

/* Fills `pieces`. False if memory ran out. */
bool wordpiece_split(wordpiece *tokenizer, const char *word);

void wordpiece_free(wordpiece *tokenizer);

#endif
