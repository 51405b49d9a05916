/* What a tokenizer is made of. A text passes through the parts in this order. */
#ifndef TOKENIZER_PARTS_H
#define TOKENIZER_PARTS_H

#include "support/buffer.h"
#include "tokenizer/added.h"
#include "tokenizer/template.h"
#include "tokenizer/tokenizer.h"

typedef struct piece_list {
    feint_piece *items;
    int64_t count, capacity;
} piece_list;

struct tokenizer {
    const feint_host *host;
    added_tokens added;
    steps normaliser;
    steps pre_tokenizer;
    subwords vocabulary;
    bool cuts_left;
    templates templates;

    /* The folder's files, for saving. One of the first two may be empty. */
    buffer description; /* tokenizer.json */
    buffer lines;       /* vocab.txt */
    json_t *settings;   /* tokenizer_config.json */

    /* Of the last encoding. */
    characters input;
    int32_t *bytes_before; /* each character of the input, and its end */
    int64_t bytes_capacity;
    tokens tokens;
    piece_list kept, cut;
};

/* settings.c */

/* What tokenizer.json would hold for a vocab.txt. Adds BERT's defaults to `settings`, and leaves
 * `file` with plain line ends. */
feint_status describe_lines(const reader *from, buffer *file, json_t *settings,
                            json_t **description);

/* Changes a description where tokenizer_config.json overrules it. False if memory ran out. */
bool apply_settings(json_t *description, json_t *settings);

/* The spelling of the token under a key such as "eos_token", or "". */
const char *named_token(const json_t *settings, const char *key);

#endif
