/* An example's own text, and where its words lie in it. */
#ifndef DATA_SPANS_H
#define DATA_SPANS_H

#include "data/dataset.h"

/* The bytes from `start` to before `end`. */
typedef struct text_span {
    int64_t start, end;
} text_span;

/* The source's own text, or else the words joined by spaces. It lasts as long as the data and the
 * pool. */
const char *example_source_text(const dataset *data, const stored_example *example, pool *memory);

/* What an outside model or a tokenizer of texts gets: the source's own text if the words still
 * spell it, or else the words joined by spaces. */
const char *example_model_text(const dataset *data, const stored_example *example, pool *memory);

/* The text of `example_model_text`, with the places of its parts. */
typedef struct located_text {
    const char *sentences[2]; /* the second is NULL unless the example has a second text */
    text_span places[2];      /* of those */
    const text_span *spans;   /* [words] */
    int64_t words;
} located_text;

located_text example_locate(const dataset *data, const stored_example *example, pool *memory);

/* Whether the listed words, in order, spell all of the text but its white space. Curly quotes equal
 * straight ones, and decomposed accents composed ones. `spans` gets each word's, and may be NULL.
 */
bool locate_words(const char *text, const char *const *list, int64_t count, text_span *spans);

/* The text with each of `old_words` replaced by its new one, or deleted where that is NULL. Every
 * other byte stays, and so does a word that equals its new one. A deleted word takes the space on
 * one side with it, but never a tab, a line end or FEINT_TEXT_SEPARATOR. NULL unless the old words
 * spell the text. */
const char *text_with_words(const char *text, const char *const *old_words,
                            const char *const *new_words, int64_t count, pool *memory);

#endif
