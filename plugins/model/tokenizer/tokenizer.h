/* The tokenizer of a pretrained model, for model plugins, which link `model_tokenizer`. It gives
 * the ids and offsets that Hugging Face's `tokenizers` gives, and refuses by name what it lacks. */
#ifndef TOKENIZER_TOKENIZER_H
#define TOKENIZER_TOKENIZER_H

#include <feint/pretrained.h>
#include <feint/tokenizer.h>
#include <jansson.h>
#include <stdbool.h>

typedef struct tokenizer tokenizer;

/* Zero is the default of every field but `text`. */
typedef struct tokenizer_input {
    const char *text;
    const char *second; /* of a pair, or NULL */

    /* A prompt, if any of these is not NULL: the five texts are then encoded as one. Its special
     * tokens are always recognised, and its pieces are never cut and belong to no sentence. */
    const char *before;
    const char *between; /* used only with `second` */
    const char *after;

    bool no_template; /* without the pieces that the tokenizer adds, such as [CLS] and [SEP] */
    bool plain_text;  /* a special token that is spelt out in `text` or `second` stays text */
    int64_t longest;  /* pieces in all, or 0 for no limit; a pair loses from its longer sentence */
} tokenizer_input;

/* The host outlives the tokenizer. On failure the reason is already said, and `*opened` is NULL. */
feint_status tokenizer_open(const feint_host *host, const char *folder, tokenizer **opened);

/* Accepts NULL. */
void tokenizer_free(tokenizer *freed);

/* Sets the lists of `encoding`, which last until the next call. Fails if `longest` leaves no room
 * for the template and the prompt. */
feint_status tokenizer_encode(tokenizer *self, const tokenizer_input *input,
                              feint_encoded_text *encoding);

/* Ids run from 0 to this - 1, added tokens included. */
int64_t tokenizer_size(const tokenizer *self);

/* A piece as the vocabulary spells it, such as "##ing" or "Ġthe"; "" for an id that has none. */
const char *tokenizer_spell(const tokenizer *self, int64_t id);

/* The id of the piece or added token that is spelt so, or -1. */
int64_t tokenizer_find(const tokenizer *self, const char *spelling);

/* The piece for unknown text, or -1 if there is none. */
int64_t tokenizer_unknown(const tokenizer *self);

/* The token that tokenizer_config.json names under a key such as "eos_token", or -1. */
int64_t tokenizer_special(const tokenizer *self, const char *key);

/* The `model_max_length` of tokenizer_config.json, or 0 if it sets no limit. */
int64_t tokenizer_longest(const tokenizer *self);

/* All of tokenizer_config.json, in which every number is a real; an empty object without it. */
const json_t *tokenizer_settings(const tokenizer *self);

/* Writes the files that `tokenizer_open` and `transformers` need. `longest` becomes the
 * `model_max_length`, unless it is 0. */
feint_status tokenizer_save(const tokenizer *self, const feint_folder *folder, int64_t longest);

#endif
