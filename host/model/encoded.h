/* A data set as a tokenizer of whole texts cuts it. Offsets tie each piece to a word:
 *
 * - A piece that reaches into several words belongs to the first marked one, so that no part of a
 *   marked word goes unmarked; or else to the first.
 * - A piece of white space belongs to the next word of its sentence, if there is one. */
#ifndef MODEL_ENCODED_H
#define MODEL_ENCODED_H

#include "model/model.h"

enum { NO_WORD = FEINT_MOST_WORDS };

typedef struct encoded_piece {
    int32_t id;
    uint16_t word; /* in its example, or NO_WORD */
    uint16_t segment;
} encoded_piece;

/* Starts zeroed. */
typedef struct encoded_data {
    int64_t *first_piece[FEINT_SPLITS]; /* [examples + 1], in `pieces` */
    LIST(encoded_piece) pieces;
    int64_t cut_examples;
    uint8_t *is_lost; /* like the data's `marks`: all of the word is cut. NULL if nothing is cut */
} encoded_data;

/* Free it also after a failure. */
feint_status encoded_fill(encoded_data *into, const model *reader, const dataset *data);
void encoded_free(encoded_data *freed);

/* The pieces of one of the data's examples. */
const encoded_piece *encoded_example(const encoded_data *in, const dataset *data,
                                     const stored_example *example, int64_t *count);

#endif
